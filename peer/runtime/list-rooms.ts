import { listRequestSchema, MAX_ROOMS_PER_PAGE, type RoomList } from '../../protocol/lobby.js'
import { serverMessageSchema } from '../../protocol/signaling.js'
import { checkObject, invalid } from '../api/check.js'
import { ReckonError } from '../api/error.js'
import { signalingUrls } from './server-url.js'
import { openSocket } from './socket.js'

const TIMEOUT_MS = 10_000

/** What `listRooms` takes. */
export interface ListOptions {
  /** The server, as for `joinRoom`. */
  url?: string | URL
  /** The `next` of the page before. */
  after?: string
  /** From 1 to 50, which is the default. */
  limit?: number
}

/** A page of the rooms that were joined with `listed: true`. Their order is steady, and means nothing. */
export async function listRooms(options: ListOptions = {}): Promise<RoomList> {
  checkObject('the options of listRooms', options as unknown)
  const { url, after, limit } = options
  const request = listRequestSchema.safeParse({ type: 'list', after, limit }).data
  if (!request)
    throw invalid(
      'after and limit',
      `a page's next, and a whole number from 1 to ${MAX_ROOMS_PER_PAGE}`,
      `${after} and ${limit}`,
    )
  const endpoints = signalingUrls(url, globalThis.document?.baseURI ?? globalThis.location?.href)

  return new Promise((resolve, reject) => {
    const finish = (outcome: RoomList | ReckonError): void => {
      clearTimeout(timer)
      socket.close()
      if (outcome instanceof ReckonError) reject(outcome)
      else resolve(outcome)
    }
    const down = (reason: string): void =>
      finish(new ReckonError('server-unreachable', `cannot reach the signaling server (${reason})`))
    const timer = setTimeout(down, TIMEOUT_MS, 'it did not answer')
    const socket = openSocket(endpoints, {
      open: () => socket.send(request),
      down,
      message(unchecked) {
        const message = serverMessageSchema.safeParse(unchecked).data
        if (message?.type === 'rooms') finish({ rooms: message.rooms, next: message.next })
        else if (message && 'code' in message) finish(new ReckonError(message.code, message.message))
      },
    })
  })
}
