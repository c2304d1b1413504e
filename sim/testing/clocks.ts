/** No node's clock reads `sim.now`, room time or another's, so a test that mixes them up fails. */
export const skewedClock = (node: number) => ({ offsetMs: 1_234_567 + 100_003 * node })
