/** Runs the jobs of one key one after another. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>()

  take<Result>(key: string, job: () => Promise<Result>): Promise<Result> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(job)
    const done = (): void => {
      if (this.last.get(key) === settled) this.last.delete(key)
    }
    const settled = result.then(done, done)
    this.last.set(key, settled)
    return result
  }
}
