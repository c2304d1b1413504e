import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { fileError } from './file-error.js'

/** Above the largest recording that `record` can make. */
export const MAX_FILE_BYTES = 256_000_000

/** A file's name and its text, with every line end as `\n`. */
export interface TextFile {
  name: string
  text: string
}

const OTHER_FORMATS: [signature: string, advice: string][] = [
  ['PK\x03\x04', 'this is a spreadsheet or a zip archive; save or unpack it as CSV'],
  ['\xd0\xcf\x11\xe0', 'this is an Excel workbook; save it as CSV'],
  ['\x1f\x8b', 'this is a gzip archive; unpack it first'],
  ['#ROSBAG', 'this is a ROS bag; export its poses as CSV or TUM'],
]

/** For callers that know the size before they hold the bytes. */
export function checkFileSize(name: string, size: number): void {
  if (size <= MAX_FILE_BYTES) return
  const sizes = `${Math.ceil(size / 1e6)} MB is over the limit of ${MAX_FILE_BYTES / 1e6} MB`
  throw fileError(name, undefined, `${sizes}; a few minutes of typical motion are enough`)
}

/** Reads UTF-8, or the Unicode encoding that a byte-order mark names. Any other byte becomes U+FFFD. */
export function decodeText(content: Uint8Array | string, name: string): TextFile {
  checkFileSize(name, content.length)
  if (typeof content !== 'string') refuseOtherFormats(content, name)
  const decoded = typeof content === 'string' ? content : legacyHookDecode(content)
  // A lone zero is the upper half of a character in UTF-16, and a run of them is a hole in the file.
  const unpadded = decoded.split(/^\uFEFF+|(?<!\0)\0(?!\0)/).join('')
  // With millions of matches, `replace` takes several times the memory of splitting and joining.
  const text = unpadded.split(/\r\n?/).join('\n')
  const zero = text.indexOf('\0')
  if (zero >= 0) throw fileError(name, lineAt(text, zero), 'a zero byte: the file is damaged, or is not text')
  if (!/\S/.test(text)) throw fileError(name, undefined, 'the file is empty')
  return { name, text }
}

/** The line, counted from 1, that holds a character. */
export function lineAt(text: string, index: number): number {
  let line = 1
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) line += 1
  return line
}

function refuseOtherFormats(bytes: Uint8Array, name: string): void {
  const start = String.fromCharCode(...bytes.subarray(0, 8))
  for (const [signature, advice] of OTHER_FORMATS) {
    if (start.startsWith(signature)) throw fileError(name, undefined, advice)
  }
}
