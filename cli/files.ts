import { createReadStream } from 'node:fs'
import { access, constants, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { checkFileSize, MAX_FILE_BYTES } from '../sim/traces/text.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  ENOSPC: 'the disk is full',
}

/** Reads a file or a pipe, and never more of it than the limit. */
export async function readInput(path: string): Promise<Uint8Array> {
  const { size } = await stat(path).catch(failure('read', path))
  checkFileSize(path, size)
  return buffer(createReadStream(path, { end: MAX_FILE_BYTES })).catch(failure('read', path))
}

/** Fails before the long work does what writing would fail at afterwards. */
export async function checkOutput(path: string, inputs: string[]): Promise<void> {
  await access(dirname(path), constants.W_OK).catch(failure('write', path))
  const existing = await stat(path).catch(() => undefined)
  if (!existing) return
  if (!existing.isFile()) throw new Error(`cannot write ${path}: it is not a plain file`)
  await access(path, constants.W_OK).catch(failure('write', path))
  for (const input of inputs) {
    const { dev, ino } = await stat(input).catch(() => ({ dev: -1, ino: -1 }))
    if (dev === existing.dev && ino === existing.ino) {
      throw new Error(`cannot write ${path}: it is also an input; choose another name`)
    }
  }
}

/** Replaces the file in one step, so that a failure leaves what was there. */
export async function writeOutput(path: string, text: string): Promise<void> {
  const target = await realpath(path).catch(() => path)
  const draft = `${target}.${process.pid}.tmp`
  try {
    await writeFile(draft, text)
    await rename(draft, target)
  } catch (error) {
    await rm(draft, { force: true })
    failure('write', path)(error as Error)
  }
}

function failure(verb: string, path: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    throw new Error(`cannot ${verb} ${path}: ${CAUSES[error.code ?? ''] ?? error.message}`, { cause: error })
  }
}
