import { expect, it } from 'vitest'
import { serveCommand } from './serve.js'
import { serverOptionsFrom } from './serve-options.js'

it.each([
  ['--port 70000', 'Expected a whole number from 0 to 65535'],
  ['--port 80.5', 'Expected a whole number from 0 to 65535'],
  ['--port=', 'Expected a whole number from 0 to 65535'],
  ['--max-rooms lots', 'Expected a whole number, 1 or more'],
  ['--log-level loud', 'Allowed choices are info, warn, error, silent'],
  ['--turn turn:127.0.0.1', '--turn needs either --turn-secret, or both'],
  ['--turn-secret north', 'TURN credentials need a server'],
  ['--turn 127.0.0.1:3478 --turn-secret north', 'a TURN URL must look like turn:example.com:3478'],
  ['--stun stun:127.0.0.1,oops --stun stun:127.0.0.2', 'got "oops"'],
  ['--tls-cert cert.pem', 'HTTPS needs both --tls-cert and --tls-key'],
  ['--tls-cert missing.pem --tls-key missing.pem', '--tls-cert needs a readable file, got "missing.pem"'],
  ['--bots 33 --max-room-size 32', 'a room holds 32 nodes, got --bots 33'],
])('reckon serve %s does not start, and says why', async (flags, reason) => {
  const command = serveCommand()
    .exitOverride()
    .configureOutput({ writeErr() {} })
  await expect(command.parseAsync(flags.split(' '), { from: 'user' })).rejects.toThrow(reason)
})

it.each([
  ['', 100],
  ['--static .', undefined],
  ['--origin https://game.example.com', undefined],
  ['--static . --max-spectators 5', 5],
])('reckon serve %s admits %s spectators', (flags, spectators) => {
  const command = serveCommand()
  command.parseOptions(flags.split(' '))
  expect(serverOptionsFrom(command.opts()).limits.spectators).toBe(spectators)
})
