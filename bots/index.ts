import * as z from 'zod/mini'
import { MAX_CONNECTIONS } from '../peer/mesh/transport/neighbours.js'
import type { JoinOptions, Room } from '../peer/node.js'
import { headlessEnvironment } from '../peer/runtime/headless-environment.js'
import { join } from '../peer/runtime/join.js'
import { Flight } from './flight.js'

/** The room that the demo joins unless its address names another. */
export const DEMO_ROOM = 'arena'

/** What the demo sends when a slider is set for the whole room. */
const settingsSchema = z.object({
  type: z.literal('settings'),
  values: z.object({
    threshold: z.optional(z.number().check(z.positive())),
    angleThreshold: z.optional(z.number().check(z.positive())),
  }),
})

/** A crowd shares one process. With this limit, its first 32 do not build a full mesh only to take it down again. */
const CROWD_CONNECTIONS = 8
/** With more joining at once, the last would wait too long for a process that is busy with the first. */
const WAVE = 16

export interface BotsOptions extends JoinOptions {
  count: number
}

export interface Bots {
  readonly rooms: readonly Room[]
  stop(): void
}

/** Joins `count` headless nodes, each flying one craft. If any is refused, all leave. */
export async function startBots({ count, room = DEMO_ROOM, ...options }: BotsOptions): Promise<Bots> {
  const isCrowd = count >= MAX_CONNECTIONS
  const maxConnections = isCrowd ? CROWD_CONNECTIONS : undefined
  const joinBot = async (index: number): Promise<Room> => {
    const bot = { telemetry: true, listed: room === DEMO_ROOM, listData: 'arena' }
    const visibility = isCrowd ? blindfold(index) : undefined
    const environment = { ...(await headlessEnvironment()), maxConnections }
    return join(environment, { ...bot, visibility, ...options, room, name: `Bot ${index + 1}` })
  }
  const joins: PromiseSettledResult<Room>[] = []
  while (joins.length < count && joins.every(({ status }) => status === 'fulfilled')) {
    const wave = Array.from(
      { length: Math.min(WAVE, count - joins.length) },
      (_, index) => joins.length + index,
    )
    joins.push(...(await Promise.allSettled(wave.map(joinBot))))
  }
  const rooms = joins.flatMap((each) => (each.status === 'fulfilled' ? each.value : []))
  const stop = (): void => {
    for (const joined of rooms) joined.leave()
  }
  const failure = joins.find((each) => each.status === 'rejected')
  if (failure) {
    stop()
    throw failure.reason
  }
  for (const joined of rooms) fly(joined, isCrowd ? 20 : 60)
  return { rooms, stop }
}

/** A viewpoint of its own, far under the arena: a crowd cannot afford to watch itself, and no bot needs to. */
function blindfold(index: number): JoinOptions['visibility'] {
  return { viewpoint: { x: 100 * index, y: -1e5, z: 0 }, radius: 1 }
}

function fly(room: Room, stepsPerS: number): void {
  const flight = new Flight(Math.random)
  const craft = room.spawn({ kind: 'craft', ...flight.sample() })
  room.onStep((dtS) => {
    flight.step(dtS)
    craft.move(flight.sample())
  }, stepsPerS)
  room.on('message', ({ data }) => {
    const settings = settingsSchema.safeParse(data)
    if (settings.success) room.configure(settings.data.values)
  })
}
