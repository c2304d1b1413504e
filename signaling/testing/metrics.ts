/** A series that has not appeared yet reads 0. */
export async function readMetric(url: string, name: string): Promise<number> {
  const lines = (await (await fetch(new URL('/metrics', url))).text()).split('\n')
  return Number(lines.find((line) => line.startsWith(`${name} `))?.split(' ')[1] ?? 0)
}
