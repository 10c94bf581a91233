/** @param {Int32Array} values */
function hotLoop(values) {
  let sum = 1;
  for (let i = 0; i < values.length; i++) {
    sum = (Math.imul(sum, 31) + (values[i] ^ (sum >>> 7))) | 0;
  }
  return sum;
}

const values = new Int32Array(100000);
let total = 0;
for (let round = 0; round < 2500; round++) {
  values[round] = round;
  total ^= hotLoop(values);
}
console.log(total);
