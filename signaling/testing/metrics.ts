/** A series that has not appeared yet reads 0. */
export async function readMetric(metricsUrl: string, name: string): Promise<number> {
  const lines = (await (await fetch(metricsUrl)).text()).split('\n')
  return Number(lines.find((line) => line.startsWith(`${name} `))?.split(' ')[1] ?? 0)
}

/** The same for `reckon serve --metrics-port 0`, which prints where it serves them. */
export async function readMetricOf(
  program: { printed(text: RegExp): Promise<string[]> },
  name: string,
): Promise<number> {
  const [, url = ''] = await program.printed(/Metrics are at (\S+)\n/)
  return readMetric(url, name)
}
