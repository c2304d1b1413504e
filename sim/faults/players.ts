import type { Entity } from '../../peer/api/entity.js'
import type { RoomOptions } from '../../peer/api/options.js'
import type { Role } from '../../protocol/players.js'
import { DISMISSAL_MS, RECOVERY_MS } from '../../signaling/rooms/state.js'
import { CORES, type Simulation } from '../simulation.js'
import type { Dice } from './dice.js'
import type { Player, Run } from './run.js'

/** More than a message takes to reach the server. */
const SOCKET_TRIP_MS = 200
/** A node that wakes hears of a spawn and of its owner's leaving in one instant, and a timer is never early. */
const FRAME_MS = 17
const HIT_TRIP_MS = 400
const MISSED_AFTER_MS = 5000
const ORIGIN = { x: 0, y: 0, z: 0 }
const AUTOSAVE_KEY = 'autosave'

/** Joins a node with a clock of its own, which follows some of the manual's recipes, and records all that its user is told. */
export function addPlayer(
  sim: Simulation,
  run: Run,
  dice: Dice,
  as: { key?: string; role?: Role } = {},
): Player {
  const name = `node ${run.players.length}`
  const { role, key = dice.chance(0.9) ? `the secret key of ${name}` : undefined } = as
  const device = key === undefined || role === 'spectator' ? undefined : deviceOf(run, key)
  const recipe = device && dice.pick(['storage', 'autosave', 'neither'])
  const isHeadless = dice.chance(0.1)
  const saving: RoomOptions = {
    storage:
      recipe === 'storage'
        ? { getItem: (item) => device?.get(item), setItem: (item, text) => device?.set(item, text) }
        : undefined,
    restore: recipe === 'autosave' ? device?.get(AUTOSAVE_KEY) : undefined,
  }
  const bringsSave = recipe !== 'neither' && Boolean(device?.size)
  const room = sim.join({
    ...{ name, role, playerKey: key, ...saving },
    preferArbiter: isHeadless,
    ticksBehind: dice.chance(0.2) ? 3 : 0,
    visibility: dice.chance(0.2) ? { viewpoint: ORIGIN, radius: 6 } : undefined,
    clock: { offsetMs: dice.between(0, 1e6), driftPpm: dice.between(-100, 100) },
  })
  const player: Player = {
    ...{ name, room, key },
    joinedAtMs: sim.now,
    bringsSave,
    goneAtMs: Infinity,
    dismissedAtMs: Infinity,
    isCutOff: false,
    state: 'awake',
    slips: false,
    stretches: [[]],
    fired: [],
    waiting: new Set(),
    resets: 0,
    leftUnheard: false,
  }
  run.players.push(player)
  listen(sim, run, player)
  listenToEntities(sim, run, player)

  let seconds = 0
  const sharesAtS = isHeadless ? Infinity : dice.chance(0.25) ? 1 + dice.below(8) : 0
  if (sharesAtS === 0) share(run, player)
  room.onStep(() => {
    if (++seconds === sharesAtS) share(run, player)
    if (recipe === 'autosave' && seconds % 10 === 0 && !run.isClosing)
      room.save().then(
        (save) => device?.set(AUTOSAVE_KEY, JSON.stringify(save)),
        () => {},
      )
  }, 1)
  if (device)
    room.reclaimed().then(
      (kept) => {
        player.reclaimedAtMs = room.localTime()
        if (!kept.some(({ kind }) => kind === 'avatar') && player.state !== 'left')
          room.spawn({ kind: 'avatar', position: ORIGIN, preset: 'character', keepForMs: 30_000 })
      },
      () => {},
    )
  return player
}

function deviceOf({ devices }: Run, key: string): Map<string, string> {
  if (!devices.has(key)) devices.set(key, new Map())
  return devices.get(key) as Map<string, string>
}

function share(run: Run, player: Player): void {
  const { room } = player
  const order = room.share<number[]>('order', [], (ids, { data }) => {
    ids.push(Number(data))
    return ids
  })
  const tally = room.share('tally', 0, (sum, { data }) => {
    const { slips } = player
    player.slips = false
    return (sum * 31 + Number(data) + Number(slips)) % 1_000_003
  })
  player.states = { order, tally }
  const note = (): void => {
    for (const id of order.value) hold(run, id, player)
  }
  note()
  room.on('state', ({ name }) => name === 'order' && note())
}

function hold({ transactions }: Run, id: number, player: Player): void {
  transactions.set(id, { holders: (transactions.get(id)?.holders ?? new Set()).add(player) })
}

function listen(sim: Simulation, run: Run, player: Player): void {
  const { name, room } = player
  room.on('transaction', ({ data, tick }) => {
    player.stretches.at(-1)?.push({ id: Number(data), tick })
    hold(run, Number(data), player)
  })
  room.on('resync', () => player.stretches.push([]))
  room.on('reset', ({ lost }) => {
    player.resets++
    player.stretches.push([])
    run.losses.push(...lost)
  })
  room.on('scheduled', ({ data }) => player.fired.push(Number(data)))
  const lastFrom = new Map<string, number>()
  room.on('message', ({ from, data }) => {
    if (Number(data) <= (lastFrom.get(from) ?? 0))
      run.errors.push(`${name} got message ${data} twice, or out of order`)
    lastFrom.set(from, Number(data))
  })
  // The manual's damage sample, with a field for each hit so that one which is handled twice shows.
  room.on('hit', ({ target, data }) => {
    if (!target?.isMine || data === null) return
    target.setFields({ [`hit ${data}`]: Number(target.fields[`hit ${data}`] ?? 0) + 1 })
    const hit = run.hits.get(Number(data))
    hit?.holders.add(player)
    // One that falls asleep with its clock stopped, just as the hit arrives, cannot know how late it is.
    const ageMs = room.now() - (hit?.madeAtMs ?? 0)
    if (hit?.isConfirmed === false && !run.mayHaveForked && (ageMs < -HIT_TRIP_MS || ageMs > MISSED_AFTER_MS))
      run.errors.push(`${name} handled hit ${data} after its shooter was refused`)
  })
  room.on('error', ({ message, detail, code }) => {
    if (!detail && code !== 'left') run.errors.push(`${name} reported: ${message}`)
  })
  room.on('close', (error) => {
    if (!error) return
    const { message, detail } = error
    if (!detail || player.dismissedAtMs === Infinity) run.errors.push(`${name} closed: ${message}`)
    player.state = 'left'
    player.dismissal = detail
    player.goneAtMs = sim.now
    player.leftUnheard =
      room.server !== 'connected' ||
      player.isCutOff ||
      sim.now >= player.dismissedAtMs + DISMISSAL_MS - SOCKET_TRIP_MS
  })
  room.on('server', (state) => {
    if (state !== 'connected' || sim.now >= run.serverStartedAtMs + RECOVERY_MS) return
    for (const kick of run.kicks) if (kick.knownOnlyTo?.includes(player)) kick.knownOnlyTo = undefined
  })
}

function listenToEntities(sim: Simulation, run: Run, player: Player): void {
  const { name, room } = player
  room.on('despawn', ({ id }) => {
    const story = run.entities.get(id)
    // One that has never had its row knows of no wait, and only stops drawing it.
    if (story?.holders.has(player) && !CORES.get(room)?.mesh.hasLeft)
      story.ended ??= { by: player, atMs: sim.now }
  })
  // Events are queued, so `peers` may already lack a peer whose `leave` is yet to be told.
  const leftMs = new Map<string, number>()
  room.on('join', ({ id }) => leftMs.set(id, Infinity))
  room.on('leave', ({ id }) => leftMs.set(id, room.localTime()))
  room.on('spawn', ({ id, kind, ownerId, persistent, delayMs }) => {
    if (kind === 'avatar' || run.entities.get(id)?.keepForMs !== undefined) return
    // A replica that is drawn in the past appears as of that time, when its owner may still have been there.
    if (room.localTime() - delayMs - FRAME_MS < (leftMs.get(ownerId) ?? -Infinity)) return
    const ownerHasLeft = run.players.some((other) => other.room.id === ownerId && other.state === 'left')
    if (ownerHasLeft && !persistent && !room.peers.has(ownerId)) run.strays.push({ player, id, ownerId })
  })
  const see = ({ id, isMine, present, fields }: Entity): void => {
    const story = run.entities.get(id)
    if (isMine && room.role === 'spectator') run.errors.push(`${name} owned ${id}, though it only watches`)
    if (!story) return
    // An event that was queued before the despawn is about an entity that is no longer present.
    if (present && story.despawned?.by === player && !id.startsWith('@'))
      run.errors.push(`${id} came back on ${name}, which had despawned it`)
    for (const [writer, { value, holders }] of story.marks)
      if (fields[writer.name] === value && room.role === 'player') holders.add(player)
    if (isMine && room.playerId !== story.creator.room.playerId) story.ended ??= { by: player, atMs: sim.now }
  }
  for (const event of ['spawn', 'enter', 'owner', 'fields'] as const) room.on(event, see)
}
