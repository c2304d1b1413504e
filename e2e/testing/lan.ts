import type { Page } from 'puppeteer-core'
import type { JoinOptions } from 'reckon-mesh'
import { launchChromium } from './browsers.js'
import { createNetwork, type Network } from './network.js'
import { startServer } from './programs.js'
import { openNode, startPageServer } from './tabs.js'

export interface Lan {
  network: Network
  /** The server's address. */
  url: string
  /** Opens a tab that has joined the default room. */
  open(options?: JoinOptions): Promise<Page>
}

/** A server and a Chromium with no WebRTC flags, on plain HTTP in a network of their own. */
export async function openLan(): Promise<Lan> {
  const network = await createNetwork()
  const [browser, site] = await Promise.all([
    launchChromium({ network, loopback: false }),
    startPageServer({ network, host: network.address }),
  ])
  const origin = new URL(site.url).origin
  const { url } = await startServer(['--host', network.address, '--origin', origin], { network })
  return { network, url, open: (options) => openNode(browser, site.url, { url, ...options }) }
}
