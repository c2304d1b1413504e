import type { Transaction } from '../../peer/api/world.js'
import type { Role } from '../../protocol/players.js'
import { DISMISSAL_MS, RECOVERY_MS } from '../../signaling/rooms/state.js'
import { CORES, type Simulation } from '../simulation.js'
import type { Dice } from './dice.js'
import { epochOf, startEra } from './eras.js'
import type { Player, Run } from './run.js'

/** More than a message takes to reach the server. */
const SOCKET_TRIP_MS = 200
/** A node that wakes hears of a spawn and of its owner's leaving in one instant, and a timer is never early. */
const FRAME_MS = 17

/** Depends on the order of the transactions, and not only on which ran. */
function mix(tally: number, { data }: Transaction): number {
  return (tally * 31 + Number(data)) % 1_000_003
}

/** Joins a node with a clock of its own, and records all that its user is told. */
export function addPlayer(
  sim: Simulation,
  run: Run,
  dice: Dice,
  as: { key?: string; role?: Role } = {},
): Player {
  const name = `node ${run.players.length}`
  const { role, key = dice.chance(0.9) ? `the secret key of ${name}` : undefined } = as
  const room = sim.join({
    name,
    role,
    playerKey: key,
    preferArbiter: dice.chance(0.1),
    ticksBehind: dice.chance(0.2) ? 3 : 0,
    clock: { offsetMs: dice.between(0, 1e6), driftPpm: dice.between(-100, 100) },
  })
  const tally = room.share('tally', 0, (value, transaction) => {
    const { slips } = player
    player.slips = false
    return mix(value, transaction) + (slips ? 1 : 0)
  })
  const player: Player = {
    name,
    room,
    key,
    joinedAtMs: sim.now,
    goneAtMs: Infinity,
    dismissedAtMs: Infinity,
    isCutOff: false,
    tally,
    state: 'awake',
    slips: false,
    era: startEra(room),
    stretches: [{ era: startEra(room), ran: [] }],
    fired: [],
    waiting: new Set(),
    resets: 0,
    leftUnheard: false,
  }
  run.players.push(player)

  room.on('transaction', ({ data, tick }) => player.stretches.at(-1)?.ran.push({ id: Number(data), tick }))
  room.on('resync', () => player.stretches.push({ era: player.era, ran: [] }))
  room.on('reset', () => {
    player.resets++
    player.era = startEra(room)
    player.stretches.push({ era: player.era, ran: [] })
  })
  room.on('scheduled', ({ data }) => player.fired.push({ era: player.era, id: Number(data) }))
  room.on('error', ({ message, detail }) => {
    if (!detail) run.errors.push(`${name} reported: ${message}`)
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
  room.on('despawn', ({ id }) => {
    const story = run.entities.get(id)
    if (story && !CORES.get(room)?.mesh.hasLeft) story.ended ??= { by: player, atMs: sim.now }
  })
  // Events are queued, so `peers` may already lack a peer whose `leave` is yet to be told.
  const leftMs = new Map<string, number>()
  room.on('join', ({ id }) => leftMs.set(id, Infinity))
  room.on('leave', ({ id }) => leftMs.set(id, room.localTime()))
  room.on('spawn', ({ id, ownerId, persistent, delayMs }) => {
    if (run.entities.get(id)?.keepForMs !== undefined) return
    // A replica that is drawn in the past appears as of that time, when its owner may still have been there.
    if (room.localTime() - delayMs - FRAME_MS < (leftMs.get(ownerId) ?? -Infinity)) return
    const ownerHasLeft = run.players.some((other) => other.room.id === ownerId && other.state === 'left')
    if (ownerHasLeft && !persistent && !room.peers.has(ownerId)) run.strays.push({ player, id, ownerId })
  })
  for (const event of ['spawn', 'enter', 'owner'] as const) {
    room.on(event, ({ id, isMine, present }) => {
      const story = run.entities.get(id)
      // An event that was queued before the despawn is about an entity that is no longer present.
      if (present && story?.despawnedBy?.player === player && !id.startsWith('@'))
        run.revivals.push({ player, id })
      story?.witnesses.add(player)
      if (isMine && role === 'spectator') run.errors.push(`${name} owned ${id}, though it only watches`)
      if (!isMine || !story) return
      story.owners.set(player, epochOf(room, id))
      if (room.playerId !== story.creator.room.playerId) story.ended ??= { by: player, atMs: sim.now }
    })
  }
  return player
}
