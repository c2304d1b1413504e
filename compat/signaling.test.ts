/**
 * Replays what a release's own nodes said to its own server, and expects the same answers from today's.
 * A line of signaling.jsonl is one of these, with a relayed payload in hex:
 *
 *   { atMs, from, message }   A node sent this, at this time on the server's clock. A join opens a new socket.
 *   { to, message }           The server sent this.
 *   { atMs, from, hangUp }    A node's socket was lost.
 *   { to, hangUp }            The server closed a node's socket.
 *   { restart }               The server stopped, and a new one started.
 *
 * Answers come right after their cause, and only the first signal and relayed packet from one node to another
 * are kept. No line may depend on one of the server's timers, since the replay does not wait for them.
 */
import { io } from 'socket.io-client'
import { expect, onTestFinished, test, vi } from 'vitest'
import { testServer } from '../signaling/testing/server.js'
import { RELEASES, readFixture } from './testing/releases.js'

const soon = { timeout: 10_000, interval: 2 }

/** Knows nothing of today's schemas, and keeps all that arrives. */
class OldNode {
  readonly inbox = []
  readonly socket
  id = ''

  constructor(url) {
    this.socket = io(url, { transports: ['websocket'], reconnection: false, forceNew: true })
    this.socket.on('disconnect', () => this.inbox.push('hang-up'))
    this.socket.on('m', (message) => {
      if (message.type === 'welcome') this.id = message.id
      this.inbox.push(message.payload ? { ...message, payload: message.payload.toString('hex') } : message)
    })
    onTestFinished(() => void this.socket.disconnect())
  }

  send(message) {
    this.socket.emit(
      'm',
      message.payload ? { ...message, payload: Buffer.from(message.payload, 'hex') } : message,
    )
  }

  async next() {
    await expect.poll(() => this.inbox.length, soon).toBeGreaterThan(0)
    return this.inbox.shift()
  }

  /** A signal to itself comes back after anything else that the server had for it. */
  async expectNothingMore() {
    if (this.socket.connected) {
      this.send({ type: 'signal', to: this.id, attempt: 0, data: 'echo' })
      expect(await this.next()).toMatchObject({ type: 'signal', data: 'echo' })
    }
    expect(this.inbox).toEqual([])
  }
}

/** Fields may be added, and a refusal reworded. */
function expectAnswer(actual, pinned, where) {
  const wording = pinned.message && { message: expect.stringMatching(/^.{1,1024}$/) }
  expect(actual, where).toMatchObject({ ...pinned, ...wording })
  // The old nodes know this optional field, so it has to be absent where it was.
  expect(actual.view?.restoredFrom, where).toBe(pinned.view?.restoredFrom)
}

test.each(RELEASES)('the server answers the nodes of release %s as their own server did', async (release) => {
  const lines = readFixture(release, 'signaling.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  // Views are numbered by the wall clock. `expect.poll` would move a clock of vitest's own.
  const clock = vi.spyOn(Date, 'now')
  onTestFinished(() => clock.mockRestore())
  let server = await testServer()
  const nodes = new Map()

  for (const [index, { atMs, from, to, message, hangUp, restart }] of lines.entries()) {
    const where = `line ${index + 1}`
    if (restart) {
      await server.close()
      server = await testServer()
      nodes.clear()
    } else if (to) {
      const actual = await nodes.get(to).next()
      if (hangUp) expect(actual, where).toBe('hang-up')
      else expectAnswer(actual, message, where)
    } else {
      clock.mockReturnValue(atMs)
      if (message?.type === 'join') nodes.set(from, new OldNode(server.url))
      if (hangUp) {
        nodes.get(from).socket.disconnect()
        nodes.delete(from)
      } else {
        nodes.get(from).send(message)
      }
    }
    if (lines[index + 1]?.to) continue
    // The sender goes first, so that the server has handled its message before the others ask.
    await nodes.get(from)?.expectNothingMore()
    for (const node of nodes.values()) await node.expectNothingMore()
  }
})
