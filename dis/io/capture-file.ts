import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { type CapturedDatagram, readDatagrams } from '../capture/datagrams.js'
import { decodeEntityStates } from '../decode.js'
import type { EntityStatePdu } from '../entity-state.js'

const GZIP_MAGIC = 0x1f8b

const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
}

/** The datagrams of a capture file, gzipped or not; with `port`, only those sent to it. */
export async function* readCaptureFile(path: string, port?: number): AsyncGenerator<CapturedDatagram> {
  try {
    for await (const datagram of readDatagrams(await openBytes(path))) {
      if (port === undefined || datagram.port === port) yield datagram
    }
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException
    throw new Error(`cannot read ${path}: ${FILE_FAULTS[code] ?? message}`, { cause })
  }
}

/** The first Entity State PDU of a capture file. Throws if there is none to play. */
export async function firstEntityState(
  path: string,
  port?: number,
  exerciseId?: number,
): Promise<EntityStatePdu> {
  for await (const { payload } of readCaptureFile(path, port)) {
    const pdu = decodeEntityStates(payload).find(
      (each) => each.exerciseId === (exerciseId ?? each.exerciseId),
    )
    if (pdu) return pdu
  }
  const exercise = exerciseId === undefined ? '' : ` of exercise ${exerciseId}`
  const where = port === undefined ? '' : ` sent to port ${port}`
  throw new Error(`${path} holds no DIS 5, 6 or 7 Entity State PDU${exercise}${where}`)
}

async function openBytes(path: string): Promise<AsyncIterable<Uint8Array>> {
  const file = await open(path)
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close())
  if (buffer.readUInt16BE() !== GZIP_MAGIC) return createReadStream(path)
  // A failure reaches the reader through the last stream.
  return pipeline(createReadStream(path), createGunzip(), () => {})
}
