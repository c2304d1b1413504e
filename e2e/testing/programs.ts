import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { isAbsolute, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findProgram } from '../../scripts/programs.js'
import { onCleanUp } from './cleanup.js'
import { until } from './wait.js'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const KILL_AFTER_MS = 5000

export interface ProgramOptions {
  cwd?: string
  env?: Record<string, string>
  /** A network from `createNetwork`. Default: the machine's own. */
  network?: { enter: string[] }
}

export interface Program {
  child: ChildProcess
  /** Standard output and standard error so far. */
  output(): string
  /** Waits for the output to match. Rejects, with the output, if the program ends first. */
  printed(pattern: RegExp): Promise<RegExpMatchArray>
  /** The exit code, or null after a signal. */
  exited: Promise<number | null>
  stop(signal?: NodeJS.Signals): Promise<void>
}

export interface Server extends Program {
  /** With a trailing slash. */
  url: string
  port: number
}

/** Starts a program by its path or its name. It is stopped at `cleanUp`, if not before. */
export function startProgram(name: string, args: string[], options: ProgramOptions = {}): Program {
  const path = isAbsolute(name) ? name : findProgram(name)
  const [command = path, ...rest] = [...(options.network?.enter ?? []), path, ...args]
  const child = spawn(command, rest, { cwd: options.cwd ?? ROOT, env: { ...process.env, ...options.env } })
  let output = ''
  let running = true
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output += text
    })
  }
  const exited = once(child, 'close').then(([code]) => {
    running = false
    return code as number | null
  })

  async function printed(pattern: RegExp): Promise<RegExpMatchArray> {
    await until(`${name} to print ${pattern}`, () => !running || pattern.test(output)).catch(() => {})
    const match = output.match(pattern)
    if (!match) throw new Error(`${name} ${args.join(' ')} did not print ${pattern}, but:\n${output}`)
    return match
  }

  async function stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    if (child.exitCode !== null || child.signalCode !== null) return
    child.kill(signal)
    const kill = setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS)
    await once(child, 'exit')
    clearTimeout(kill)
  }

  onCleanUp(stop)
  return { child, output: () => output, printed, exited, stop }
}

/** Runs a program to its end and returns its output. Throws, with the output, if it fails. */
export async function runProgram(name: string, args: string[], options?: ProgramOptions): Promise<string> {
  const program = startProgram(name, args, options)
  const code = await program.exited
  if (code !== 0) throw new Error(`${name} ${args.join(' ')} ended with ${code}:\n${program.output()}`)
  return program.output()
}

/** Starts the built `reckon` command. */
export function startReckon(args: string[], options?: ProgramOptions): Program {
  return startProgram(process.execPath, [join(ROOT, 'dist/cli/main.js'), ...args], options)
}

/** Starts `reckon serve`, on a free port unless `args` names one, and waits until it listens. */
export function startServer(args: string[] = [], options?: ProgramOptions): Promise<Server> {
  const port = args.includes('--port') ? [] : ['--port', '0']
  return listening(startReckon(['serve', ...port, ...args], options))
}

/** Waits for a program to print the URL that it serves. */
export async function listening(program: Program): Promise<Server> {
  const [, origin, port] = await program.printed(/(https?:\/\/[\w.]+:(\d+))\D/)
  return { ...program, url: `${origin}/`, port: Number(port) }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Waits until something on loopback accepts TCP connections at this port. */
export async function untilPortOpens(port: number): Promise<void> {
  await until(`port ${port} to open`, async () => {
    const socket = connect(port, '127.0.0.1')
    await once(socket, 'connect')
    return socket.destroy()
  })
}
