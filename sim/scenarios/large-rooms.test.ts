import { describe, expect, it, vi } from 'vitest'
import { createSimulation } from '../index.js'
import { CORES } from '../simulation.js'

const CAP = 8

/** Nodes in a row, 20 m apart, each with a character that walks to and fro. */
function row(count, options = {}) {
  const sim = createSimulation({ link: 'typical', maxConnections: CAP, ...options })
  const nodes = Array.from({ length: count }, (_, index) => {
    const position = { x: 20 * index, y: 0, z: 0 }
    const room = sim.join({ visibility: { viewpoint: position, radius: 2000, fullDetailRadius: 10 } })
    const entity = room.spawn({ position, preset: 'character' })
    room.onStep((_, timeMs) => {
      position.z = 3 * Math.sin(timeMs / 900 + index)
      entity.move({ position })
    }, 20)
    return { room, entity, position }
  })
  sim.run(15_000)
  return { sim, nodes, rooms: nodes.map(({ room }) => room) }
}

const directOf = (room) =>
  [...room.peers.values()].filter(({ link }) => link === 'direct').map(({ id }) => id)
const connectionsOf = (room) =>
  [...CORES.get(room).mesh.links.byId.values()].filter(({ selector }) => selector.dialer.connection).length

describe('a room with more nodes than a node has connections', () => {
  it('connects the nearest, relays the rest by design, and shows everybody', () => {
    const { rooms } = row(16)
    const room = rooms[10]
    expect(directOf(room)).toEqual(expect.arrayContaining([rooms[9].id, rooms[11].id]))
    expect(room.peers.get(rooms[15].id)).toMatchObject({
      link: 'relayed',
      linkReason: expect.stringContaining('by design'),
    })
    for (const each of rooms)
      expect([...each.replicas.values()].filter(({ frozen }) => !frozen)).toHaveLength(15)
  })

  it('pays for far peers by the frame, not by the packet', () => {
    const { sim, rooms } = row(24)
    const far = rooms.slice(12).map(({ id }) => rooms[8].peers.get(id))
    const total = (name) => far.reduce((sum, peer) => sum + peer.stats()[name], 0)
    const overhead = () => total('sentWireBytes') - total('sentPayloadBytes')
    const [packets, bytes] = [total('sentPackets'), overhead()]
    sim.run(10_000)
    expect((overhead() - bytes) / (total('sentPackets') - packets)).toBeLessThan(122 / 2)
  })

  it('keeps to the limit where everybody is nearest to everybody', () => {
    const { sim, nodes, rooms } = row(16)
    for (const [index, { position }] of nodes.entries()) position.x = index === 7 ? 0 : Math.cos(index)
    for (let second = 0; second < 20; second++) {
      sim.run(1000)
      expect(Math.max(...rooms.map(connectionsOf))).toBeLessThanOrEqual(CAP)
    }
    expect(Math.min(...rooms.map((room) => directOf(room).length))).toBeGreaterThan(1)
  })

  it('loses no message and shows no jump as a path changes', () => {
    const { sim, nodes, rooms } = row(14)
    const [walker, watcher] = [nodes[6], rooms[12]]
    const [received, paths] = [[], []]
    watcher.on('message', ({ data }) => received.push(data))
    watcher.on('link', ({ id, link }) => id === walker.room.id && link !== paths.at(-1) && paths.push(link))
    const replica = watcher.replicas.get(walker.entity.id)
    let [sent, lastX, longestStepM] = [0, walker.position.x, 0]
    for (; sent < 1000; sent++) {
      walker.position.x += 0.3
      walker.room.send(sent, { to: watcher.id })
      if (sent >= 400) walker.position.x -= 0.6
      sim.run(50)
      watcher.update()
      longestStepM = Math.max(longestStepM, Math.abs(replica.position.x - lastX))
      lastX = replica.position.x
    }
    sim.run(1000)
    expect(paths).toEqual(['direct', 'relayed'])
    expect(received).toEqual([...Array(sent).keys()])
    expect(longestStepM).toBeLessThan(0.6)
  })

  it('freezes far entities while the server is down, and nobody leaves', () => {
    const { sim, nodes, rooms } = row(12)
    const left = []
    for (const room of rooms) room.on('leave', ({ id }) => left.push(id))
    const far = nodes.find(({ room }) => !directOf(rooms[11]).includes(room.id))
    const frozen = () => [nodes[10], far].map(({ entity }) => rooms[11].replicas.get(entity.id).frozen)
    sim.stopServer()
    sim.run(40_000)
    expect(frozen()).toEqual([false, true])
    sim.startServer()
    sim.run(25_000)
    expect([frozen(), left]).toEqual([[false, false], []])
  })

  it('still notices a far node that crashes', () => {
    const { sim, rooms } = row(12)
    sim.crash(rooms[6])
    sim.run(25_000)
    expect(rooms[11].peers.has(rooms[6].id)).toBe(false)
  })

  it('is a full mesh again once it is small, and always where the server does not relay', () => {
    const { sim, rooms } = row(10)
    for (const room of rooms.splice(CAP)) room.leave()
    sim.run(5000)
    expect(rooms.map((room) => directOf(room).length)).toEqual(Array(CAP).fill(CAP - 1))
    expect(directOf(row(10, { relay: false }).rooms[0])).toHaveLength(9)
  })

  it('connects nodes that have no place to some others', () => {
    const sim = createSimulation({ maxConnections: CAP })
    const rooms = Array.from({ length: 14 }, () => sim.join())
    sim.run(15_000)
    for (const room of rooms) expect(directOf(room).length).toBeGreaterThan(1)
  })
})

describe('in a large room', () => {
  it('a member that neither votes nor asks is sent one message for each claim', async () => {
    const sim = createSimulation({ link: { delayMs: 60 } })
    const rooms = Array.from({ length: 8 }, () => sim.join())
    await sim.advance(8000)
    const [asker, bystander] = rooms.filter(({ ledger }) => !ledger.voting)
    const sent = vi.spyOn(CORES.get(rooms[0]).mesh, 'send')
    for (let claim = 0; claim < 10; claim++) {
      asker.claim(`coin ${claim}`)
      await sim.advance(70)
      expect(bystander.isTaken(`coin ${claim}`)).toBe(true)
      await sim.advance(240)
      expect(bystander.holderOf(`coin ${claim}`)).toBe(asker.id)
    }
    expect(sent.mock.calls.filter(([peerId]) => peerId === bystander.id)).toHaveLength(10)
  })

  it('a far peer is sent telemetry only once it listens', () => {
    const { sim, rooms } = row(12)
    const sender = rooms[11]
    const far = rooms.find(({ id }) => !directOf(sender).includes(id))
    sender.configure({ telemetry: true })
    sim.run(3000)
    expect(sender.peers.get(far.id).stats().sentTelemetryBytes).toBe(0)
    const from = new Set()
    far.on('telemetry', ({ nodeId }) => from.add(nodeId))
    sim.run(4000)
    expect(from).toContain(sender.id)
  })

  it('nodes that are out of each other’s sight do not connect', () => {
    const sim = createSimulation({ maxConnections: CAP })
    const rooms = Array.from({ length: 14 }, (_, index) =>
      sim.join({ visibility: { viewpoint: { x: 100 * index, y: 0, z: 0 }, radius: 10 } }),
    )
    sim.run(15_000)
    expect(rooms.filter(({ ledger }) => !ledger.voting).flatMap(directOf)).toEqual([])
  })
})
