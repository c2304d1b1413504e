// Slowness is judged against the rest of the room, so a room in which every link is bad keeps all its voters.

/** About what one resend costs. A node is never blamed for less. */
export const MARGIN_MS = 400
/** A node is blamed after this long, which is enough to measure the other links afresh. */
export const SLOW_FOR_MS = 4000
export const MEASURE_INTERVAL_MS = 250
/** How often the server is told, until it answers with a view. */
export const REPEAT_MS = 2000

/** The lower middle value, so that of two nodes the better one sets the standard. */
export function median(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 1]
}

/** How much longer than usual a node may take, where a usual round trip takes this long. */
export function toleranceMs(usualRoundTripMs: number): number {
  return usualRoundTripMs + MARGIN_MS
}
