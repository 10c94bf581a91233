import { bench } from "vitest";

bench("sum", () => {
  let total = 0;
  for (let i = 0; i < 1000; i++) total += Math.sqrt(i);
  globalThis.total = total;
});
