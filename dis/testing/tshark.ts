import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { findProgram } from '../../scripts/programs.js'

function withFile<T>(capture: Uint8Array, use: (path: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-dis-'))
  try {
    writeFileSync(join(folder, 'capture'), capture)
    return use(join(folder, 'capture'))
  } finally {
    rmSync(folder, { recursive: true })
  }
}

function tshark(args: string[]): string {
  return execFileSync(findProgram('tshark'), ['-n', ...args], { encoding: 'utf8', stdio: 'pipe' })
}

/** The first value of each field in each packet, as Wireshark reads it. */
export function dissect(capture: Uint8Array, fields: string[]): Record<string, string>[] {
  const options = ['-T', 'fields', '-E', 'occurrence=f', ...fields.flatMap((field) => ['-e', field])]
  const lines = withFile(capture, (path) => tshark(['-r', path, ...options])).split('\n')
  return lines
    .slice(0, -1)
    .map((line) => Object.fromEntries(line.split('\t').map((value, index) => [fields[index], value])))
}

/** The capture as Wireshark saves it in another format. */
export function resave(capture: Uint8Array, format: string): Buffer {
  return withFile(capture, (path) => {
    tshark(['-r', path, '-F', format, '-w', `${path}.saved`])
    return readFileSync(`${path}.saved`)
  })
}
