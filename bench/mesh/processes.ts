import { readFileSync } from 'node:fs'

const TICKS_PER_S = 100

/** The processor time of another process so far. Linux only. */
export function cpuSeconds(pid: number | undefined): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13)
  return (Number(user) + Number(system)) / TICKS_PER_S
}

/** The IP bytes that have crossed the loopback of that process's network. */
export function loopbackBytes(pid: number | undefined): number {
  return Number(readFileSync(`/proc/${pid}/net/dev`, 'utf8').match(/lo: *(\d+)/)?.[1])
}
