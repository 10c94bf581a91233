import java.io.*;
import java.lang.management.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.*;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.*;
import org.openjdk.jmh.runner.*;
import org.openjdk.jmh.runner.format.*;
import org.openjdk.jmh.runner.options.*;

/** Runs one JMH benchmark in this JVM, an iteration for each of stepwatch's requests. */
public final class StepwatchServer {
    /** The compilers have finished when they take less than this share of a window's CPU time. */
    static final double QUIET_SHARE = 0.1;
    static final long WINDOW = 300_000_000L, MAX_WARM_UP = 10_000_000_000L;
    /** They are also quiet between tiers, until a method has had the 15,000 calls that the last one waits for. */
    static final long LEAST_CALLS = 20_000, MAX_WAIT_FOR_CALLS = 3_000_000_000L;
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static Thread coordinator;
    static BufferedReader requests;
    static PrintStream replies;
    static String[] request;
    static Case current;

    /** A benchmark with one value of each parameter. */
    static final class Case {
        final BenchmarkListEntry entry;
        final Map<String, String> parameters;
        final Set<Mode> modes = new TreeSet<>();

        Case(BenchmarkListEntry entry, Map<String, String> parameters) {
            this.entry = entry;
            this.parameters = parameters;
        }

        String name() {
            StringJoiner values = new StringJoiner(", ", "(", ")").setEmptyValue("");
            parameters.forEach((key, value) -> values.add(key + "=" + value));
            return (entry.getUsername() + values).replace('\n', ' ');
        }

        /** One run gives the mean time, which is all of these modes' score, but for a single shot's. */
        Mode mode() {
            Mode first = modes.iterator().next();
            return first == Mode.SampleTime ? Mode.AverageTime : first;
        }

        /** A single shot with no warm-up is meant to be cold. */
        boolean cold() {
            return mode() == Mode.SingleShotTime && entry.getWarmupIterations().orElse(0) == 0;
        }
    }

    /** The arguments are the milliseconds of an iteration, the file for the compiler's hints, and JMH's own. */
    public static void main(String[] args) throws Exception {
        coordinator = Thread.currentThread();
        CommandLineOptions given = new CommandLineOptions(Arrays.copyOfRange(args, 2, args.length));
        Map<String, Case> cases = find(given);
        String once = System.getenv("STEPWATCH_REQUEST");
        requests = new BufferedReader(once != null ? new StringReader(once)
                : new InputStreamReader(new FileInputStream("/dev/fd/3"), StandardCharsets.UTF_8));
        replies = once != null ? System.out : new PrintStream(new FileOutputStream("/dev/fd/4"), true, "UTF-8");
        while (true) {
            String verb = next()[0];
            if (verb.equals("list")) {
                answer("\nstepwatch cases " + describe(cases, given, Paths.get(args[1])));
            } else if (verb.equals("end")) {
                answer("{}");
            } else {
                current = cases.get(request[2]);
                run(given, Long.parseLong(args[0]));
            }
        }
    }

    static String[] next() {
        try {
            String line = request == null ? requests.readLine() : String.join(" ", request);
            if (line == null) {
                System.exit(0);
            }
            request = line.split(" ", 3);
            return request;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static void answer(String reply) {
        request = null;
        replies.println(reply);
    }

    static Map<String, Case> find(Options given) {
        Map<String, Case> cases = new LinkedHashMap<>();
        List<String> includes = given.getIncludes().isEmpty() ? Arrays.asList(".*") : given.getIncludes();
        OutputFormat silent = OutputFormatFactory.createFormatInstance(System.err, VerboseMode.SILENT);
        for (BenchmarkListEntry entry : BenchmarkList.defaultList().find(silent, includes, given.getExcludes())) {
            for (Map<String, String> parameters : combinations(entry, given)) {
                Case found = new Case(entry, parameters);
                Set<Mode> modes = cases.computeIfAbsent(found.name(), name -> found).modes;
                modes.addAll(given.getBenchModes().isEmpty() ? Arrays.asList(entry.getMode()) : given.getBenchModes());
                if (modes.remove(Mode.All)) {
                    modes.addAll(Arrays.asList(Mode.Throughput, Mode.AverageTime, Mode.SampleTime));
                }
            }
        }
        return cases;
    }

    static List<Map<String, String>> combinations(BenchmarkListEntry entry, Options given) {
        List<Map<String, String>> all = Arrays.asList(new TreeMap<String, String>());
        for (Map.Entry<String, String[]> parameter : entry.getParams().orElse(new TreeMap<>()).entrySet()) {
            List<Map<String, String>> longer = new ArrayList<>();
            for (Map<String, String> shorter : all) {
                List<String> declared = Arrays.asList(parameter.getValue());
                for (String value : given.getParameter(parameter.getKey()).orElse(declared)) {
                    Map<String, String> combination = new TreeMap<>(shorter);
                    combination.put(parameter.getKey(), value);
                    longer.add(combination);
                }
            }
            all = longer;
        }
        return all;
    }

    /** Gives each case with the options that JMH would give its fork. */
    static String describe(Map<String, Case> cases, Options given, Path hintsFile) throws IOException {
        List<String> hints = new ArrayList<>();
        CompilerHints.addCompilerHints(hints);
        String option = "-XX:CompileCommandFile=";
        for (int i = 0; i < hints.size(); i++) {
            if (hints.get(i).startsWith(option)) {
                Path temporary = Paths.get(hints.get(i).substring(option.length()));
                Files.copy(temporary, hintsFile, StandardCopyOption.REPLACE_EXISTING);
                hints.set(i, option + hintsFile);
            }
        }
        StringJoiner described = new StringJoiner(",", "{", "}");
        List<String> none = Collections.emptyList();
        for (Map.Entry<String, Case> each : cases.entrySet()) {
            BenchmarkListEntry entry = each.getValue().entry;
            List<String> options = new ArrayList<>();
            options.addAll(given.getJvmArgsPrepend().orElse(entry.getJvmArgsPrepend().orElse(none)));
            options.addAll(given.getJvmArgs().orElse(entry.getJvmArgs().orElse(none)));
            options.addAll(given.getJvmArgsAppend().orElse(entry.getJvmArgsAppend().orElse(none)));
            options.addAll(hints);
            described.add(quote(each.getKey()) + ":" + quote(options));
        }
        return described.toString();
    }

    static void run(Options given, long milliseconds) {
        String verb = request[0];
        ChainedOptionsBuilder options = new OptionsBuilder().parent(new Defaults(given))
                .include("^" + java.util.regex.Pattern.quote(current.entry.getUsername()) + "$")
                .forks(0).warmupForks(0).warmupIterations(0).shouldFailOnError(true).verbosity(VerboseMode.SILENT)
                .timeUnit(TimeUnit.NANOSECONDS).measurementTime(TimeValue.milliseconds(milliseconds));
        current.parameters.forEach(options::param);
        if (verb.equals("once")) {
            options.mode(Mode.SingleShotTime).measurementIterations(1);
            options.measurementBatchSize(Integer.parseInt(request[1]));
        } else {
            options.mode(current.mode()).addProfiler(Gate.class.getName());
            options.measurementIterations(verb.equals("try") ? 2 : Integer.MAX_VALUE);
        }
        try {
            new Runner(options.build()).run();
            answer(Gate.last);
        } catch (RunnerException error) {
            Throwable cause = error.getCause() == null ? error : error.getCause();
            cause = cause.getSuppressed().length > 0 ? cause.getSuppressed()[0] : cause;
            cause.printStackTrace();
            answer("{\"error\":" + quote(cause.toString()) + "}");
            System.exit(1);
        }
    }

    /** The user's options, without those that choose benchmarks, which JMH would add to the one here. */
    static final class Defaults extends OptionsBuilder {
        Defaults(Options given) {
            parent(given);
        }

        @Override public List<String> getIncludes() { return Collections.emptyList(); }
    }

    /** What a thread has used so far. */
    static final class Clocks {
        /** That of the benchmark's other threads, such as a pool's. */
        final long others = javaThreadsTime(Thread.currentThread(), coordinator);
        final long wall = System.nanoTime(), cpu = THREADS.getCurrentThreadCpuTime();
        final long queued = aboutThread("schedstat", " ");
        final long switches = aboutThread("status", "\nvoluntary_ctxt_switches:");

        static long aboutThread(String file, String before) {
            try {
                String text = new String(Files.readAllBytes(Paths.get("/proc/thread-self", file)), "UTF-8");
                String rest = text.substring(text.indexOf(before) + before.length());
                return Long.parseLong(new StringTokenizer(rest).nextToken());
            } catch (IOException absent) {
                return -1;
            }
        }
    }

    /** Leaves out some threads, and the JVM's own, which compile and collect. */
    static long javaThreadsTime(Thread... without) {
        long total = 0;
        for (long id : THREADS.getAllThreadIds()) {
            boolean counts = true;
            for (Thread thread : without) {
                counts &= thread.getId() != id;
            }
            total += counts ? Math.max(0, THREADS.getThreadCpuTime(id)) : 0;
        }
        return total;
    }

    /** JMH runs each iteration on this executor, where the worker's own clocks can be read. */
    public static final class Workers extends ThreadPoolExecutor {
        static volatile Clocks start, end;

        public Workers(int threads, String name) {
            super(threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
        }

        @Override protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) {
            return super.newTaskFor(() -> {
                Clocks before = new Clocks();
                T result = task.call();
                synchronized (Workers.class) {
                    end = new Clocks();
                    start = before;
                }
                return result;
            });
        }
    }

    /** Holds JMH before each iteration until one is asked for. */
    public static final class Gate implements InternalProfiler {
        static String last;
        private boolean warm = current.cold(), served, setsUp = true;
        private long warmedFor, calls, windowStart, windowBackground = backgroundTime();

        @Override public String getDescription() { return "stepwatch"; }

        @Override public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
            if (!next()[2].equals(current.name()) || served && current.cold()) {
                System.exit(0);
            }
        }

        @Override public Collection<? extends Result> afterIteration(
                BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
            if (result == null || result.getRawPrimaryResults().isEmpty()) { // it failed, as JMH is about to say
                return Collections.emptyList();
            }
            Clocks start = Workers.start, end = Workers.end;
            double score = result.getPrimaryResult().getScore();
            double wall = end.wall - start.wall, cpu = end.cpu - start.cpu;
            int threads = benchmark.getThreads();
            double each = current.mode() == Mode.Throughput ? threads / score : score;
            double count = current.mode() == Mode.SingleShotTime ? 1 : result.getMetadata().getMeasuredOps();
            // Without set-up around it, the whole task is the better clock, since its CPU time is known.
            setsUp &= each * count < 0.95 * wall || threads > 1;
            double share = setsUp ? each * count / wall : 1;
            count = setsUp || current.mode() == Mode.SingleShotTime ? count : result.getMetadata().getAllOps();
            if (warm || request[0].equals("try")) {
                List<String> modes = new ArrayList<>();
                for (Mode mode : current.modes) {
                    if ((mode == Mode.SingleShotTime) == (current.mode() == Mode.SingleShotTime)) {
                        modes.add(mode.shortLabel());
                    }
                }
                last = "{\"iterations\":" + count + ",\"timed\":" + span(wall * share, cpu * share)
                        + ",\"whole\":" + span(wall, cpu)
                        + ",\"queued\":" + (start.queued < 0 ? "null" : end.queued - start.queued)
                        + ",\"blocked\":" + (end.switches > start.switches)
                        + ",\"others\":" + (threads > 1 ? wall : end.others - start.others)
                        + ",\"detail\":{\"threads\":" + threads + ",\"modes\":" + quote(modes) + "}}";
            } else {
                calls += result.getMetadata().getAllOps();
                warmUp((long) Math.max(cpu, wall - (end.queued - start.queued)));
                return Collections.emptyList();
            }
            if (request[0].equals("run")) {
                served = true;
                answer(last);
            }
            return Collections.emptyList();
        }

        private void warmUp(long took) {
            warmedFor += took;
            if (warmedFor - windowStart < WINDOW) {
                return;
            }
            long background = backgroundTime();
            boolean quiet = background - windowBackground < QUIET_SHARE * (warmedFor - windowStart);
            warm = quiet && (calls >= LEAST_CALLS || warmedFor > MAX_WAIT_FOR_CALLS) || warmedFor > MAX_WARM_UP;
            windowStart = warmedFor;
            windowBackground = background;
        }

        /** The compilers' CPU time, which the JVM itself tells only once a method is finished. */
        static long backgroundTime() {
            Object system = ManagementFactory.getOperatingSystemMXBean();
            long total = ((com.sun.management.OperatingSystemMXBean) system).getProcessCpuTime() - javaThreadsTime();
            for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
                total -= TimeUnit.MILLISECONDS.toNanos(collector.getCollectionTime());
            }
            return total;
        }
    }

    static String span(double wall, double cpu) {
        return "{\"wall\":" + wall + ",\"cpu\":" + cpu + "}";
    }

    static String quote(List<String> texts) {
        StringJoiner list = new StringJoiner(",", "[", "]");
        texts.forEach(text -> list.add(quote(text)));
        return list.toString();
    }

    static String quote(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            quoted.append(c < ' ' || c > '~' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : c);
        }
        return quoted.append('"').toString();
    }
}
