import { ReckonError } from '../../peer/api/error.js'
import { counted } from './file-error.js'

/** A logger garbles a row now and then, and is switched off in the middle of one. More than this share is another fault. */
const MAX_SHARE = 0.01
/** Beyond this many, the rest of the file is not read to find out their share. */
const MAX_COUNT = 1000

/** The rows that could not be read. A few are left out and listed; any more stop the file, with the first one's cause. */
export class BadRows {
  private first: ReckonError | undefined
  private count = 0
  private total = 0

  constructor(private readonly fileName: string) {}

  attempt(readRow: () => void): void {
    this.total += 1
    try {
      readRow()
    } catch (error) {
      if (!(error instanceof ReckonError)) throw error
      this.first ??= error
      if (++this.count > MAX_COUNT) throw this.first
    }
  }

  finish(assumptions: string[]): void {
    if (!this.first) return
    if (this.count > MAX_SHARE * this.total) throw this.first
    const cause = this.first.message.slice(`${this.fileName}, `.length)
    assumptions.push(`left out ${counted(this.count, 'row')} that could not be read (${cause})`)
  }
}
