import { ReckonError } from '../../peer/api/error.js'

const MAX_QUOTED_CHARACTERS = 40

/** A file that is broken or ambiguous: its name, the line where there is one, and the cause. */
export function fileError(name: string, line: number | undefined, cause: string): ReckonError {
  const place = line === undefined ? name : `${name}, line ${line}`
  return new ReckonError('invalid-argument', `${printable(place)}: ${cause}`)
}

/** A file's text for a message: short, in quotes and on one line. */
export function quote(text: string): string {
  const short = text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}…` : text
  return `"${printable(short)}"`
}

/** Replaces control characters, which a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '\uFFFD')
}

/** "1 row", "2 rows". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`
}
