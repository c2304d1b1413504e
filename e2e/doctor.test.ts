import { beforeAll, describe, it } from 'vitest'
import { startServer as startInProcess } from '../signaling/index.js'
import { member } from '../signaling/testing/client.js'
import { startCaddy, startCoturn, startUnit } from './deploy/services.js'
import { freePort, onCleanUp, startReckon, startServer } from './testing/index.js'

const SECRET = 'hush-turn-secret'
let coturn: Awaited<ReturnType<typeof startCoturn>>

beforeAll(async () => {
  coturn = await startCoturn(SECRET)
})

async function doctor(...args: string[]) {
  const program = startReckon(['doctor', ...args])
  return { code: await program.exited, output: program.output() }
}

describe.concurrent('reckon doctor', () => {
  it('passes the documented service behind Caddy, for a page that is elsewhere', async ({ expect }) => {
    const url = await startCaddy(await startUnit(coturn.port, SECRET))
    const { code, output } = await doctor(url, '--origin', 'https://game.example.com')
    const topics = ['socket', 'origin', 'relay', 'STUN', 'TURN', 'TURN', 'TURN']
    expect(
      output.match(/^\w+ +\w+/gm).map((start) => start.split(/ +/)),
      output,
    ).toEqual(topics.map((topic) => ['ok', topic]))
    expect(output).toContain('two nodes linked')
    expect([code, (await fetch(`${url}/metrics`)).status]).toEqual([0, 404])
  })

  it('names a foreign origin, a dead STUN server, a wrong secret and what is missing', async ({ expect }) => {
    const stun = `stun:127.0.0.1:${await freePort()}`
    const server = await startServer([
      '--stun',
      stun,
      '--turn',
      coturn.url,
      '--turn-secret',
      'wrong',
      '--no-relay',
    ])
    const { code, output } = await doctor(server.url, '--origin', 'https://other.test')
    expect(output).toMatch(/^FAIL +origin .*other\.test.*--origin/m)
    expect(output).toMatch(/^warn +relay .*--no-relay/m)
    expect(output).toMatch(/^FAIL +STUN .*open UDP port/m)
    expect(output).toMatch(/^warn +TURN .*transport=tcp/m)
    expect(output).toMatch(/^FAIL +TURN +it refused the credentials/m)
    expect(code).toBe(1)
  })

  it("passes a server whose authorize names players, and leaves the token's owner in its room", async ({
    expect,
  }) => {
    const authorize = ({ token, room }) => token === 'adas' && room === 'den' && { playerId: 'ada' }
    const server = await startInProcess({ port: 0, authorize, turn: { urls: [coturn.url], secret: SECRET } })
    onCleanUp(() => server.close())
    const owner = await member(server.url, { room: 'den', token: 'adas', password: 'sesame' })
    const { code, output } = await doctor(server.url, '--token', 'adas', '--room', 'den')
    expect([code, output]).toEqual([0, expect.stringContaining('two nodes linked')])
    await owner.sync()
    expect(owner.received.map(({ type }) => type)).toEqual(['welcome'])
    expect((await doctor(server.url, '--token', 'adas', '--room', 'other')).code).toBe(1)
  })

  it('names a closed port and a wrong path', async ({ expect }) => {
    const server = await startServer()
    const [closed, astray] = await Promise.all([
      doctor(`http://127.0.0.1:${await freePort()}`),
      doctor(`${server.url}game/`),
    ])
    expect(closed).toEqual({
      code: 1,
      output: expect.stringMatching(/^FAIL +socket .*ECONNREFUSED.*start the server/),
    })
    expect(astray).toEqual({ code: 1, output: expect.stringMatching(/^FAIL +socket .*check the path/) })
  })
})
