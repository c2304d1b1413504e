import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const pending: (() => unknown)[] = []

export function onCleanUp(undo: () => unknown): void {
  pending.push(undo)
}

/** Ends everything that these helpers started, newest first. Runs by itself after each test file. */
export async function cleanUp(): Promise<void> {
  for (const undo of pending.splice(0).reverse()) await undo()
}

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-'))
  onCleanUp(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
