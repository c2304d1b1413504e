import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  freePort,
  ROOT,
  runProgram,
  type Server,
  startProgram,
  startServer,
  temporaryFolder,
  untilPortOpens,
} from '../testing/index.js'

/** The code block of docs/deploy.md that holds all these pieces of text, with each replaced. */
function documented(replacements: Record<string, string | number>): string {
  const page = readFileSync(join(ROOT, 'docs/deploy.md'), 'utf8')
  const blocks = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].map((match) => match[1] as string)
  const pieces = Object.keys(replacements)
  const block = blocks.find((text) => pieces.every((piece) => text.includes(piece)))
  if (!block) throw new Error(`docs/deploy.md has no block with ${pieces.join(' and ')}`)
  const anyPiece = new RegExp(pieces.map((piece) => piece.replaceAll('.', '\\.')).join('|'), 'g')
  return block.replace(anyPiece, (piece) => String(replacements[piece]))
}

function fileWith(text: string, folder = temporaryFolder()): string {
  const file = join(folder, 'service.conf')
  writeFileSync(file, text)
  return file
}

export async function startRedis(samePort?: number, flags: string[] = []) {
  const port = samePort ?? (await freePort())
  const config = fileWith(documented({ 'port 6379': `port ${port}` }))
  const program = startProgram('redis-server', [config, ...flags], { cwd: temporaryFolder() })
  await program.printed(/Ready to accept connections/)
  return { ...program, port, url: `redis://127.0.0.1:${port}` }
}

export async function startCoturn(secret: string) {
  const [port, folder] = [await freePort(), temporaryFolder()]
  const config = documented({ 'listening-port=3478': `listening-port=${port}`, 'CHANGE-ME': secret })
  const onLoopback = ['--listening-ip=127.0.0.1', '--relay-ip=127.0.0.1', '--allow-loopback-peers']
  const paths = [`--pidfile=${folder}/pid`, `--userdb=${folder}/users`, '--log-file=stdout']
  startProgram('turnserver', ['-c', fileWith(config, folder), ...onLoopback, ...paths])
  await untilPortOpens(port)
  return { port, url: `turn:127.0.0.1:${port}` }
}

/** `reckon serve` with the flags that the page gives for a server behind nginx. */
export function startProxiedServer(redisPort: number, turnPort: number, secret: string, extra: string[]) {
  const script = documented({ 8080: 0, 6379: redisPort, 'example.com:3478': `127.0.0.1:${turnPort}` })
  const [, flags = ''] = script.replaceAll('\\\n', '').replaceAll("'", '').split('reckon serve')
  return startServer([...flags.trim().split(/\s+/), ...extra], { env: { RECKON_TURN_SECRET: secret } })
}

/** `reckon serve` with the environment that the page gives its systemd unit. */
export function startUnit(turnPort: number, secret: string): Promise<Server> {
  const settings = documented({
    '# /etc/reckon.env': '',
    'example.com:3478': `127.0.0.1:${turnPort}`,
    'CHANGE-ME': secret,
  })
  const env = Object.fromEntries(
    [...settings.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
  )
  return startServer([], { env })
}

/** Returns the URL that it serves. That is plain HTTP, since a certificate would take a public name. */
export async function startCaddy(server: Server): Promise<string> {
  const [port, folder] = [await freePort(), temporaryFolder()]
  const url = `http://127.0.0.1:${port}`
  const site = documented({
    'example.com': url,
    'reverse_proxy 127.0.0.1:8080': `reverse_proxy 127.0.0.1:${server.port}`,
  })
  const config = fileWith(`{\nadmin off\ndefault_bind 127.0.0.1\n}\n${site}`, folder)
  const env = { XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder }
  startProgram('caddy', ['run', '--adapter', 'caddyfile', '--config', config], { env })
  await untilPortOpens(port)
  return url
}

/** Self-signed, for 127.0.0.1. */
export async function makeCertificate() {
  const folder = temporaryFolder()
  const [cert, key] = [join(folder, 'fullchain.pem'), join(folder, 'privkey.pem')]
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test'.split(
    ' ',
  )
  await runProgram('openssl', [
    ...request,
    '-addext',
    'subjectAltName=IP:127.0.0.1',
    '-out',
    cert,
    '-keyout',
    key,
  ])
  return { folder, cert, key }
}

/** Returns the port on which it serves HTTPS. */
export async function startNginx(first: Server, second: Server): Promise<number> {
  const [port, { folder }] = [await freePort(), await makeCertificate()]
  const site = documented({
    8080: first.port,
    8081: second.port,
    'listen 443': `listen 127.0.0.1:${port}`,
    '/etc/letsencrypt/live/example.com': folder,
  })
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${folder};`,
  )
  const config = `daemon off; master_process off; pid ${folder}/pid; events {}
    http { access_log off; ${scratch.join(' ')}\n${site} }`
  startProgram('nginx', ['-e', 'stderr', '-c', fileWith(config, folder)])
  await untilPortOpens(port)
  return port
}
