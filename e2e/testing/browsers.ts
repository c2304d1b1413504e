import puppeteer, { type Browser, type Page } from 'puppeteer-core'
import { findProgram } from '../../scripts/programs.js'
import { onCleanUp } from './cleanup.js'
import type { ProgramOptions } from './programs.js'

/** Puppeteer's defaults keep hidden tabs running, and users' browsers do not. */
const UNTHROTTLING_FLAGS = [
  '--disable-background-timer-throttling',
  '--disable-renderer-backgrounding',
  '--disable-backgrounding-occluded-windows',
]
const OFFLINE_FLAGS = [
  '--disable-quic',
  '--disable-component-update',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.local, EXCLUDE 127.0.0.*, EXCLUDE 10.77.*',
]
/** With these, two tabs find a direct route on any machine, even one with no network. */
const LOOPBACK_FLAGS = [
  '--use-fake-ui-for-media-stream',
  '--allow-loopback-in-peer-connection',
  '--disable-features=WebRtcHideLocalIpsWithMdns',
]

export interface ChromiumOptions extends Pick<ProgramOptions, 'network'> {
  /** Slows hidden tabs as a user's browser does. Default false. */
  throttle?: boolean
  /** False leaves WebRTC's flags as a user has them; use it in a network of your own. Default true. */
  loopback?: boolean
  /** Software WebGL, which costs a process and much CPU. Default false. */
  webGl?: boolean
  args?: string[]
}

export async function launchChromium(options: ChromiumOptions = {}): Promise<Browser> {
  const { throttle = false, loopback = true, webGl = false, args = [], network } = options
  const wanted = [
    ...OFFLINE_FLAGS,
    ...(loopback ? LOOPBACK_FLAGS : []),
    ...(webGl ? ['--enable-unsafe-swiftshader'] : ['--disable-gpu', '--disable-software-rasterizer']),
    // Chromium refuses to sandbox root, which is also who we are in a network of our own.
    ...(network || process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ...args,
  ]
  const flags = puppeteer
    .defaultArgs({ headless: true, args: wanted })
    .filter((flag) => !(throttle && UNTHROTTLING_FLAGS.includes(flag)))
  // Watching the network would copy every WebSocket frame to this process.
  const [executablePath, ...rest] = [...(network?.enter ?? []), findProgram('chromium'), ...flags]
  return closedAtCleanUp(
    await puppeteer.launch({
      executablePath,
      args: rest,
      ignoreDefaultArgs: true,
      pipe: true,
      networkEnabled: false,
    }),
  )
}

export async function launchFirefox(): Promise<Browser> {
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: findProgram('firefox'),
    timeout: 60_000,
    extraPrefsFirefox: {
      'media.peerconnection.ice.loopback': true,
      'media.peerconnection.ice.obfuscate_host_addresses': false,
      'network.dns.forceResolve': '127.0.0.1',
      'network.proxy.type': 0,
    },
  })
  return closedAtCleanUp(browser)
}

/** The uncaught errors and console errors of a page from now on. The list grows as they happen. */
export function collectErrors(page: Page): string[] {
  const errors: string[] = []
  page.on('pageerror', (error) => errors.push(String(error)))
  page.on('console', (message) => {
    if (message.type() === 'error') errors.push(message.text())
  })
  return errors
}

function closedAtCleanUp(browser: Browser): Browser {
  onCleanUp(() => browser.connected && browser.close())
  return browser
}
