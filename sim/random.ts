/** Uniform numbers in [0, 1) that one seed always repeats: the sfc32 generator. */
export function createRandom(seed: number | string): () => number {
  let [a, b, c, counter] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, 1]
  const next = (): number => {
    const sum = (a + b + counter++) | 0
    a = b ^ (b >>> 9)
    b = (c + (c << 3)) | 0
    c = (((c << 21) | (c >>> 11)) + sum) | 0
    return (sum >>> 0) / 2 ** 32
  }
  for (const character of String(seed)) {
    a ^= character.codePointAt(0) ?? 0
    next()
  }
  // Like seeds start alike.
  for (let round = 0; round < 16; round++) next()
  return next
}
