import * as z from 'zod/mini'
import { type JoinOptions, joinRoom, type Room } from '../peer/node.js'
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

export interface BotsOptions extends JoinOptions {
  count: number
}

export interface Bots {
  readonly rooms: readonly Room[]
  stop(): void
}

/** Joins `count` headless nodes, each flying one craft. If any is refused, all leave. */
export async function startBots({ count, room = DEMO_ROOM, ...options }: BotsOptions): Promise<Bots> {
  const joins = await Promise.allSettled(
    Array.from({ length: count }, (_, index) =>
      joinRoom({
        telemetry: true,
        listed: room === DEMO_ROOM,
        listData: 'arena',
        ...options,
        room,
        name: `Bot ${index + 1}`,
      }),
    ),
  )
  const rooms = joins.flatMap((join) => (join.status === 'fulfilled' ? join.value : []))
  const stop = (): void => {
    for (const joined of rooms) joined.leave()
  }
  const failure = joins.find((join) => join.status === 'rejected')
  if (failure) {
    stop()
    throw failure.reason
  }
  rooms.forEach(fly)
  return { rooms, stop }
}

function fly(room: Room): void {
  const flight = new Flight(Math.random)
  const craft = room.spawn({ kind: 'craft', ...flight.sample() })
  room.onStep((dtS) => {
    flight.step(dtS)
    craft.move(flight.sample())
  }, 60)
  room.on('message', ({ data }) => {
    const settings = settingsSchema.safeParse(data)
    if (settings.success) room.configure(settings.data.values)
  })
}
