// A Colyseus server at its defaults. It sends its port to its parent, and ends with it.
import { createServer } from 'node:http'
import { Room, Server } from '@colyseus/core'
import { schema, t } from '@colyseus/schema'
import { WebSocketTransport } from '@colyseus/ws-transport'

const Walker = schema({ x: t.float32(), z: t.float32() }, 'Walker')
const State = schema({ changedAtMs: t.float64(), walkers: t.map(Walker) }, 'State')

class Yard extends Room {
  state = new State()

  onCreate() {
    const claimed = new Set()
    this.onMessage('walk', ({ sessionId }, place) => Object.assign(this.state.walkers.get(sessionId), place))
    this.onMessage('change', (_, atMs) => Object.assign(this.state, { changedAtMs: atMs }))
    this.onMessage('say', (client, atMs) => this.broadcast('said', atMs, { except: client }))
    this.onMessage('claim', (client, atMs) => {
      client.send('answer', { atMs, hasWon: !claimed.has(atMs) })
      claimed.add(atMs)
    })
  }

  onJoin({ sessionId }) {
    this.state.walkers.set(sessionId, new Walker())
  }
}

const http = createServer()
const server = new Server({ transport: new WebSocketTransport({ server: http }), greet: false })
server.define('yard', Yard)
await server.listen(0, '127.0.0.1')
process.send(http.address().port)
process.on('disconnect', () => process.exit())
