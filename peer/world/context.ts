import type { Result } from '../../protocol/world.js'
import { ReckonError } from '../api/error.js'
import type { RoomEvents } from '../api/room.js'
import type { Entities } from '../entities/entities.js'
import type { EventQueue } from '../event-queue.js'
import type { Answer, Ledger } from '../ledger/ledger.js'
import type { MeshPort } from '../mesh/service.js'
import type { Forecast } from './forecast.js'
import { FULL, type Tables } from './tables.js'

/** What the parts of the world share. The rules change the tables, and each part shows its own table to the user. */
export interface WorldContext {
  readonly mesh: MeshPort
  readonly ledger: Ledger
  readonly tables: Tables
  readonly forecast: Forecast
  readonly entities: Entities
  readonly events: EventQueue<RoomEvents>
}

/** Answers a request with what `read` makes of its result: at once, or with `onTick` when its tick has come. */
export function answer<Value>(
  { events, ledger }: WorldContext,
  read: (result: Result) => Value,
  onTick = false,
): Answer<Value> {
  return (result, resolve, reject) => {
    if (result === FULL) {
      const error = fullError()
      events.emit('error', error)
      reject(error)
    } else if (onTick) ledger.afterTick(() => resolve(read(result)))
    else resolve(read(result))
  }
}

export function fullError(): ReckonError {
  const advice =
    'a table may have 4 MiB, and a room 100,000 lasting entities; release or remove what is no longer needed'
  return new ReckonError('limit-exceeded', `${FULL}: ${advice}`)
}

export const isGranted = (result: Result): boolean => result === true

export function checkNotLeft({ mesh }: WorldContext, action: string): void {
  if (mesh.hasLeft) throw new ReckonError('left', `cannot ${action} in a room that was left; join again`)
}

/** For a request that has no way to answer no. */
export function checkIsPlayer({ mesh }: WorldContext, action: string): void {
  if (mesh.isSpectator)
    throw new ReckonError('unauthorized', `a spectator cannot ${action}; join as a player`)
}
