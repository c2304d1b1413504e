// A DIS timestamp counts 2³¹ units past the hour in its upper bits. The lowest bit marks absolute time.
const HOUR_S = 3600
const UNITS_PER_HOUR = 2 ** 31

/**
 * The seconds past the hour that a timestamp gives. With `nearSeconds`, such as the result for the PDU
 * before, it is unwrapped: whole hours are added to bring it within half an hour of that.
 */
export function timestampToSeconds(timestamp: number, nearSeconds?: number): number {
  const seconds = ((timestamp >>> 1) * HOUR_S) / UNITS_PER_HOUR
  if (nearSeconds === undefined) return seconds
  return seconds + HOUR_S * Math.round((nearSeconds - seconds) / HOUR_S)
}

/** The timestamp of a time in seconds. `absolute` says that the clock is synchronised to UTC. */
export function timestampFromSeconds(seconds: number, absolute = false): number {
  const units = Math.round((seconds / HOUR_S) * UNITS_PER_HOUR)
  return ((units << 1) | (absolute ? 1 : 0)) >>> 0
}
