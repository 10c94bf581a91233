<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="c" rng-seed="2649259623" xml-format-version="3" catch2-version="3.16.0">
  <TestCase name="Strings, short" filename="c.cc" line="4">
    <BenchmarkResults name="copy" samples="5" resamples="100" iterations="1501" clockResolution="20.209" estimatedDuration="97565">
      <!-- All values in nano seconds -->
      <mean value="13.2909" lowerBound="13.2601" upperBound="13.3777" ci="0.95"/>
      <standardDeviation value="0.0507583" lowerBound="0.0272992" upperBound="0.0656026" ci="0.95"/>
      <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
    </BenchmarkResults>
    <Section name="long ones" filename="c.cc" line="5">
      <BenchmarkResults name="copy" samples="5" resamples="100" iterations="976" clockResolution="20.209" estimatedDuration="97600">
        <!-- All values in nano seconds -->
        <mean value="19.9932" lowerBound="19.9645" upperBound="20.0447" ci="0.95"/>
        <standardDeviation value="0.0484604" lowerBound="0.0146685" upperBound="0.0702722" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="1" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="append one character to a string that is already full, twice over" samples="5" resamples="100" iterations="433" clockResolution="20.209" estimatedDuration="99590">
        <!-- All values in nano seconds -->
        <mean value="45.8009" lowerBound="45.7136" upperBound="45.879" ci="0.95"/>
        <standardDeviation value="0.101116" lowerBound="0.0796335" upperBound="0.11314" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="a_name_without_any_space_that_is_longer_than_its_column" samples="5" resamples="100" iterations="5591" clockResolution="20.209" estimatedDuration="83865">
        <!-- All values in nano seconds -->
        <mean value="3.60551" lowerBound="3.60368" upperBound="3.60769" ci="0.95"/>
        <standardDeviation value="0.00266398" lowerBound="0.00172448" upperBound="0.00336445" ci="0.95"/>
        <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="Others" filename="c.cc" line="8">
    <BenchmarkResults name="chatty" samples="5" resamples="100" iterations="1037" clockResolution="20.209" estimatedDuration="98515">
      <!-- All values in nano seconds -->
      <mean value="19.0779" lowerBound="19.0197" upperBound="19.1263" ci="0.95"/>
      <standardDeviation value="0.0540515" lowerBound="0.0283451" upperBound="0.0695504" ci="0.95"/>
      <outliers variance="0.16" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
    </BenchmarkResults>
    <BenchmarkResults name="broken">
      <failed message="no input"/>
    </BenchmarkResults>
    <Exception filename="c.cc" line="8">
      no input
    </Exception>
    <OverallResult success="false" skips="0">
      <StdOut>
opening the store
      </StdOut>
    </OverallResult>
  </TestCase>
  <OverallResults successes="0" failures="1" expectedFailures="0" skips="0"/>
  <OverallResultsCases successes="1" failures="1" expectedFailures="0" skips="0"/>
</Catch2TestRun>
