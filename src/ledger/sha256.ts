// Loading `node:crypto` takes as long as hashing 8 KB here does, and most hooks hash a quarter of that.

const BLOCK = 64;
/** How many more bytes this process hashes by itself. */
let allowance = 8192;
let native: typeof import("node:crypto").hash | undefined;

export function sha256(text: string): string {
  if (native) return native("sha256", text);
  allowance -= text.length + BLOCK;
  if (allowance >= 0) return sha256InScript(text);
  native = process.getBuiltinModule("node:crypto").hash;
  return native("sha256", text);
}

// From FIPS 180-4, sections 4.2.2 and 5.3.3.
const ROUND_CONSTANTS = [
  0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5, 0xd807aa98,
  0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786,
  0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8,
  0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13,
  0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819,
  0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a,
  0x5b9cca4f, 0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
  0xc67178f2,
];
const INITIAL_STATE: State = [
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

type State = [number, number, number, number, number, number, number, number];

export function sha256InScript(text: string): string {
  // No character takes more than three bytes.
  const bytes = new Uint8Array(3 * text.length + 2 * BLOCK);
  const length = new TextEncoder().encodeInto(text, bytes).written;
  const end = Math.ceil((length + 9) / BLOCK) * BLOCK;
  const words = new DataView(bytes.buffer);
  words.setUint8(length, 0x80);
  words.setUint32(end - 4, length * 8);
  let state = INITIAL_STATE;
  for (let start = 0; start < end; start += BLOCK) state = compress(state, words, start);
  return state.map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}

const schedule = new Int32Array(64);

/** Section 6.2.2. Rotations are written out, since a call for each would double the time. */
function compress(state: State, words: DataView, start: number): State {
  let { 0: a, 1: b, 2: c, 3: d, 4: e, 5: f, 6: g, 7: h } = state;
  for (let t = 0; t < 64; t++) {
    if (t < 16) schedule[t] = words.getInt32(start + 4 * t);
    else {
      const x = schedule[t - 15] as number;
      const y = schedule[t - 2] as number;
      const sigma0 = ((x >>> 7) | (x << 25)) ^ ((x >>> 18) | (x << 14)) ^ (x >>> 3);
      const sigma1 = ((y >>> 17) | (y << 15)) ^ ((y >>> 19) | (y << 13)) ^ (y >>> 10);
      schedule[t] = sigma1 + (schedule[t - 7] as number) + sigma0 + (schedule[t - 16] as number);
    }
    const sum0 = ((a >>> 2) | (a << 30)) ^ ((a >>> 13) | (a << 19)) ^ ((a >>> 22) | (a << 10));
    const sum1 = ((e >>> 6) | (e << 26)) ^ ((e >>> 11) | (e << 21)) ^ ((e >>> 25) | (e << 7));
    const t1 = h + sum1 + ((e & f) ^ (~e & g)) + (ROUND_CONSTANTS[t] as number) + (schedule[t] as number);
    const t2 = sum0 + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = (d + t1) | 0;
    d = c;
    c = b;
    b = a;
    a = (t1 + t2) | 0;
  }
  return [a, b, c, d, e, f, g, h].map((word, index) => (word + (state[index] as number)) | 0) as State;
}
