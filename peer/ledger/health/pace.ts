// Slowness is judged against the rest of the room, so a room in which every link is bad keeps all its voters.

/** About what one resend costs. A node is never blamed for less. */
export const MARGIN_MS = 400

/** The lower middle value, so that of two nodes the better one sets the standard. */
export function median(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 1]
}

/** How much longer than usual a node may take, where a usual round trip takes this long. */
export function toleranceMs(usualRoundTripMs: number): number {
  return usualRoundTripMs + MARGIN_MS
}
