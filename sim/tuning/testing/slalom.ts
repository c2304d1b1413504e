/** A kart that weaves along x at 10 m/s, as a plain CSV at 20 Hz. */
export function slalomCsv(seconds: number): string {
  const rows = Array.from({ length: seconds * 20 + 1 }, (_, index) => {
    const t = index / 20
    return `${t},${10 * t},0,${(4 * Math.sin(1.3 * t) + Math.sin(3.1 * t)).toFixed(4)}`
  })
  return `t,x,y,z\n${rows.join('\n')}\n`
}
