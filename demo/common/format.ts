const twoDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 })

export function formatLength(metres: number): string {
  if (metres >= 995) return `${twoDigits.format(metres / 1000)} km`
  if (metres >= 0.995) return `${twoDigits.format(metres)} m`
  if (metres >= 0.00995) return `${twoDigits.format(metres * 100)} cm`
  return metres >= 0.00005 ? `${Number((metres * 1000).toFixed(1))} mm` : '0'
}

export function formatMs(durationMs: number): string {
  return `${Math.round(durationMs)} ms`
}

/** `formatCount(2, 'peer')` is "2 peers". */
export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`
}
