import { ReckonError } from './api/error.js'
import type { RoomEvents } from './api/room.js'

const EVENT_NAMES: Readonly<Record<keyof RoomEvents, true>> = {
  spawn: true,
  despawn: true,
  enter: true,
  exit: true,
  owner: true,
  fields: true,
  ownFields: true,
  parent: true,
  freeze: true,
  pdu: true,
  move: true,
  channel: true,
  join: true,
  leave: true,
  link: true,
  host: true,
  refused: true,
  message: true,
  progress: true,
  update: true,
  step: true,
  telemetry: true,
  budget: true,
  server: true,
  close: true,
  error: true,
  transaction: true,
  claim: true,
  object: true,
  objectData: true,
  state: true,
  predicted: true,
  hit: true,
  scheduled: true,
  diverged: true,
  resync: true,
  reset: true,
}

/** A listener for a misspelt event would wait for ever without a word. */
export function checkEventName(name: string): void {
  if (Object.hasOwn(EVENT_NAMES, name)) return
  const known = Object.keys(EVENT_NAMES).join(', ')
  throw new ReckonError('invalid-argument', `${name} is unknown as an event; choose from ${known}`)
}
