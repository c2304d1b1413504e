// The same players in the simulator, whose link also has jitter and loss. The arbiter, which would be quicker, never acts.
import type { Room } from 'reckon-mesh'
import { createSimulation, type LinkOptions } from 'reckon-mesh/sim'
import { createRandom } from '../../sim/random.js'
import { FRAME_MS, FRAMES_PER_ACT, Timings, walker } from './scene.js'

const WARM_UP_MS = 10_000
const ORIGIN = { x: 0, y: 0, z: 0 }

interface Change {
  atMs: number
  by: string
}

export async function timeMesh(count: number, link: LinkOptions, seconds: number): Promise<Timings> {
  const sim = createSimulation({ seed: 1, link })
  const random = createRandom('latency')
  const timings = new Timings()
  const since = (act: string, atMs: unknown): void => timings.add(act, sim.now - Number(atMs))
  const pick = <Item>(items: Item[]): Item => items[Math.floor(random() * items.length)] as Item

  const players = Array.from({ length: count }, () => {
    const room = sim.join()
    const walk = walker(random)
    const avatar = room.spawn({ kind: 'avatar', position: walk(), preset: 'character' })
    const balls = ['red', 'green', 'blue'].map((key) => room.declare(key, { position: ORIGIN }))
    room.spawn({ kind: 'target', position: ORIGIN })
    const last = room.share<Change>('last', { atMs: 0, by: '' }, (_, { data, from }) => ({
      atMs: Number(data),
      by: from,
    }))
    let shownAtMs = 0
    room.on('predicted', () => {
      const { atMs, by } = last.predicted
      if (atMs > shownAtMs) since(by === room.id ? 'mine' : 'others', atMs)
      shownAtMs = Math.max(shownAtMs, atMs)
    })
    room.on('state', () => since('final', last.value.atMs))
    room.on('message', ({ data }) => since('message', data))
    room.on('hit', ({ target, data, from }) => target?.isMine && target.setFields({ atMs: data, by: from }))
    room.on('fields', ({ fields }) => fields.by === room.id && since('damage', fields.atMs))
    return { room, walk, avatar, balls }
  })
  const replicaOf = ({ replicas }: Room, kind: string) =>
    pick([...replicas.values()].filter((each) => each.kind === kind))
  const acts: ((player: (typeof players)[number], atMs: number) => unknown)[] = [
    ({ room }, atMs) => room.transact('change', atMs),
    ({ room }, atMs) => room.send(atMs),
    ({ room }, atMs) => room.claim(String(atMs)).then(() => since('claim', atMs)),
    ({ room }, atMs) => room.hit(replicaOf(room, 'target'), { data: atMs }),
    ({ room, balls }, atMs) => {
      const ball = balls.find(({ isMine }) => !isMine)
      return ball && room.requestOwnership(ball).then((hasWon) => hasWon && since('ownership', atMs))
    },
  ]

  for (let frame = 0; sim.now < WARM_UP_MS + seconds * 1000; frame++) {
    for (const { room, avatar, walk } of players) {
      avatar.move({ position: walk() })
      room.update()
    }
    const act = acts[(frame / FRAMES_PER_ACT) % acts.length]
    if (act && sim.now > WARM_UP_MS) {
      const player = pick(players.filter(({ room }) => room.id !== room.arbiterId))
      act(player, sim.now)
      timings.add('character', replicaOf(player.room, 'avatar').delayMs)
    }
    await sim.advance(FRAME_MS)
  }
  return timings
}
