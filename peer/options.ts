import { MAX_KIND_LENGTH, MAX_NAME_LENGTH } from '../protocol/limits.js'
import { MAX_MEMBERS, MAX_ROOM_NAME_LENGTH, MAX_TOKEN_LENGTH } from '../protocol/signaling.js'
import {
  type Check,
  checkBoolean,
  checkFunction,
  checkObject,
  checkProperties,
  invalid,
  nonNegative,
  numberCheck,
  oneOf,
  positive,
  text,
} from './api/check.js'
import { checkVector } from './api/check-sample.js'
import { ReckonError } from './api/error.js'
import type { RoomOptions, RoomSettings } from './api/options.js'
import { checkChannels } from './entities/channels.js'
import { ENTITY_CHECKS, MOTION_CHECKS, type SettingsBook } from './entities/settings.js'
import { checkListData } from './host.js'

/** The settings that are the room's alone. */
const ROOM_DEFAULTS = {
  maxPacketsPerS: undefined,
  budgetBytesPerS: undefined,
  visibility: undefined,
  conditioner: undefined,
  telemetry: false,
} as const

export const LINK_CHECKS: Readonly<Record<string, Check>> = {
  delayMs: nonNegative('milliseconds'),
  jitterMs: nonNegative('milliseconds'),
  loss: numberCheck('a share from 0 to 1', (value) => value >= 0 && value <= 1),
}

function checkVisibility(name: string, value: unknown): void {
  const radius = positive('metres')
  checkProperties(name, value, { viewpoint: checkVector, radius, fullDetailRadius: radius })
  checkObject(name, value)
  checkVector('viewpoint', value.viewpoint)
  radius('radius', value.radius)
}

function checkSchema(name: string, value: unknown): void {
  if (typeof (value as { safeParse?: unknown } | null)?.safeParse !== 'function') {
    throw invalid(name, 'a zod schema', value)
  }
}

function checkKinds(name: string, value: unknown): void {
  checkObject(name, value)
  for (const [kind, options] of Object.entries(value)) {
    text(1, MAX_KIND_LENGTH)('kind', kind)
    checkProperties(`kinds.${kind}`, options, {
      ...ENTITY_CHECKS,
      fields: checkSchema,
      channels: checkChannels,
      transferable: checkBoolean,
      maxSpeed: positive('units a second'),
      checkMotion: checkFunction,
    })
  }
}

function checkStorage(name: string, value: unknown): void {
  const { getItem, setItem } = (value ?? {}) as Record<string, unknown>
  if (typeof getItem !== 'function' || typeof setItem !== 'function')
    throw invalid(name, 'an object with getItem and setItem, such as localStorage', value)
}

/** It never quotes the key, which is a secret. */
function checkPlayerKey(name: string, value: unknown): void {
  if (typeof value === 'string' && value.length >= 16 && value.length <= 256) return
  const advice = 'whoever guesses it becomes this player, so use playerKeyOfTab() or crypto.randomUUID()'
  throw new ReckonError('invalid-argument', `${name} must be a string of 16 to 256 characters: ${advice}`)
}

function checkMatch(name: string, match: unknown, { room, password, role }: RoomOptions): void {
  checkListData(name, match ?? undefined)
  if (room !== undefined || password || role === 'spectator')
    throw new ReckonError(
      'invalid-argument',
      'match picks a room for a player, so it goes with no room, password or spectator',
    )
}

function checkMessage(name: string, value: unknown): void {
  const { data, answer } = (value ?? {}) as { data?: unknown; answer?: unknown }
  if (answer === undefined) checkSchema(name, value)
  else for (const schema of [data, answer]) checkSchema(`${name}'s data and answer`, schema)
}

function checkTypes(check: Check): Check {
  return (name, value) => {
    checkObject(name, value)
    for (const [type, declared] of Object.entries(value)) check(`${name}.${type}`, declared)
  }
}

const SETTINGS_CHECKS: Readonly<Record<string, Check>> = {
  ...MOTION_CHECKS,
  maxPacketsPerS: positive('packets a second'),
  budgetBytesPerS: positive('bytes a second'),
  visibility: checkVisibility,
  conditioner: (name, value) => checkProperties(name, value, LINK_CHECKS),
  telemetry: checkBoolean,
  constrain: checkFunction,
}

export function checkSettings(settings: unknown): void {
  checkProperties('the settings', settings, SETTINGS_CHECKS)
}

export function checkRoomOptions(options: unknown): void {
  checkProperties('the options', options, {
    ...SETTINGS_CHECKS,
    room: text(1, MAX_ROOM_NAME_LENGTH),
    match: (name, match) => checkMatch(name, match, options as RoomOptions),
    maxPlayers: numberCheck(
      `a whole number from 1 to ${MAX_MEMBERS}`,
      (n) => Number.isInteger(n) && n >= 1 && n <= MAX_MEMBERS,
    ),
    name: text(0, MAX_NAME_LENGTH),
    password: text(0, 256),
    token: text(0, MAX_TOKEN_LENGTH),
    playerKey: checkPlayerKey,
    role: oneOf(['player', 'spectator']),
    listed: checkBoolean,
    listData: checkListData,
    preferArbiter: checkBoolean,
    // It is read against the kinds and the units.
    restore: () => {},
    storage: checkStorage,
    kinds: checkKinds,
    messages: checkTypes(checkMessage),
    transactions: checkTypes(checkSchema),
    unitsPerMetre: numberCheck('a number from 0.001 to 10,000', (units) => units >= 1e-3 && units <= 1e4),
    ticksBehind: numberCheck(
      'a whole number from 0 to 600',
      (n) => Number.isInteger(n) && n >= 0 && n <= 600,
    ),
    hitRadius: positive('metres'),
    hitRule: checkFunction,
  })
}

export function createSettings(options: Partial<RoomSettings>, book: SettingsBook): RoomSettings {
  const settings = { ...book.configureRoom({}), ...ROOM_DEFAULTS }
  applySettings(settings, options, book)
  return settings
}

/** Copies the settings that `changes` names. One given as `undefined` goes back to its default. */
export function applySettings(
  settings: RoomSettings,
  changes: Partial<RoomSettings>,
  book: SettingsBook,
): void {
  Object.assign(settings, book.configureRoom(changes))
  if (Object.hasOwn(changes, 'constrain')) settings.constrain = changes.constrain
  for (const name of Object.keys(ROOM_DEFAULTS) as (keyof typeof ROOM_DEFAULTS)[]) {
    if (!Object.hasOwn(changes, name)) continue
    const value = changes[name] ?? ROOM_DEFAULTS[name]
    Object.assign(settings, { [name]: typeof value === 'object' ? { ...value } : value })
  }
}
