/** Three significant digits, without an exponent or trailing zeros. */
export function formatNumber(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 })
}

/** A kilobyte is 1,000 bytes. */
export function formatRate(bytesPerS: number): string {
  if (bytesPerS >= 999_500) return `${formatNumber(bytesPerS / 1e6)} MB/s`
  return bytesPerS >= 999.5 ? `${formatNumber(bytesPerS / 1e3)} kB/s` : `${formatNumber(bytesPerS)} B/s`
}

export function formatLength(metres: number): string {
  if (metres === 0) return '0'
  if (Math.abs(metres) >= 0.9995) return `${formatNumber(metres)} m`
  if (Math.abs(metres) >= 0.009995) return `${formatNumber(metres * 100)} cm`
  return `${formatNumber(Math.round(metres * 1e6) / 1000)} mm`
}

export function formatDuration(seconds: number): string {
  return `${seconds.toLocaleString('en', { maximumFractionDigits: 1 })} s`
}
