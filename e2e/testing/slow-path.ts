import { createSocket, type Socket } from 'node:dgram'
import { once } from 'node:events'
import type { Page } from 'puppeteer-core'
import { onCleanUp } from './cleanup.js'

/** What every packet meets, either way. It can be changed at any time. */
export interface PathConditions {
  delayMs: number
  loss: number
}

declare const window: Window & { standInFor(port: number): Promise<number> }

/**
 * Sends a page's WebRTC packets through a proxy on loopback that delays and drops them, below SCTP. Each port that
 * the page is told to dial is replaced by a stand-in, so this needs no root. Call it before the page dials.
 */
export async function slowDown(page: Page, conditions: PathConditions): Promise<void> {
  const standIns = new Map<number, Promise<Socket>>()
  let isOpen = true
  onCleanUp(async () => {
    isOpen = false
    for (const socket of standIns.values()) (await socket).close()
  })

  async function open(port: number): Promise<Socket> {
    const socket = createSocket('udp4')
    socket.on('message', async (packet, sender) => {
      if (Math.random() < conditions.loss) return
      const from = await standInFor(sender.port)
      const pass = () => isOpen && from.send(packet, port, '127.0.0.1')
      if (conditions.delayMs > 0) setTimeout(pass, conditions.delayMs)
      else pass()
    })
    await once(socket.bind(0, '127.0.0.1'), 'listening')
    return socket
  }

  function standInFor(port: number): Promise<Socket> {
    const socket = standIns.get(port) ?? open(port)
    standIns.set(port, socket)
    return socket
  }

  await page.exposeFunction('standInFor', async (port: number) => (await standInFor(port)).address().port)
  await page.evaluate(() => {
    const { prototype } = RTCPeerConnection
    const add: (candidate: RTCIceCandidateInit) => Promise<void> = prototype.addIceCandidate
    const describe: (description: RTCSessionDescriptionInit) => Promise<void> = prototype.setRemoteDescription
    prototype.setRemoteDescription = function ({ type, sdp }) {
      return describe.call(this, { type, sdp: sdp?.replace(/a=candidate:.*\r\n/g, '') })
    }
    prototype.addIceCandidate = async function (given) {
      const [, start, port, rest] = given?.candidate?.match(/^(.* udp \d+ 127\.0\.0\.1 )(\d+)(.*)$/) ?? []
      if (!port) return
      const candidate = `${start}${await window.standInFor(Number(port))}${rest}`
      await add.call(this, { candidate, sdpMid: given?.sdpMid })
    }
  })
}
