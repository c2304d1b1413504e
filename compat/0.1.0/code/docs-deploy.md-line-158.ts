import { createServer } from 'node:http'
import { attachSignaling } from 'reckon-mesh/signaling'

declare function mayJoin(token: string | undefined, room: string): Promise<boolean>

const server = createServer((_request, response) => response.end('my site'))
const signaling = attachSignaling(server, {
  limits: { roomSize: 8 },
  authorize: ({ token, room }) => mayJoin(token, room),
})
server.listen(3000)

process.once('SIGTERM', () => signaling.close().then(() => server.close()))
