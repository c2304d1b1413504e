import { onCleanUp, temporaryFolder } from './cleanup.js'
import { freePort, startProgram, untilPortOpens } from './programs.js'

/** As much of a puppeteer page as the tests need. Puppeteer cannot drive WebKit, so this speaks WebDriver. */
export interface WebKitPage {
  evaluate<Args extends unknown[], Result>(
    run: (...args: Args) => Result,
    ...args: Args
  ): Promise<Awaited<Result>>
}

/** Opens a page in WebKitGTK, on a display of its own. */
export async function openWebKit(url: string): Promise<WebKitPage> {
  const screen = startProgram('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'])
  const [, display] = await screen.printed(/^(\d+)\n/m)
  const [port, home] = [await freePort(), temporaryFolder()]
  const env = {
    DISPLAY: `:${display}`,
    GDK_BACKEND: 'x11',
    HOME: home,
    NO_AT_BRIDGE: '1',
    GIO_USE_PROXY_RESOLVER: 'dummy',
    WEBKIT_DISABLE_COMPOSITING_MODE: '1',
  }
  startProgram('WebKitWebDriver', ['--host=127.0.0.1', `--port=${port}`], { env })
  await untilPortOpens(port)

  async function command<Value>(method: string, path: string, body?: object): Promise<Value> {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) })
    const { value } = await response.json()
    if (!response.ok) throw new Error(`WebKit: ${value.error}: ${value.message}`)
    return value
  }
  const { sessionId } = await command<{ sessionId: string }>('POST', '/session', { capabilities: {} })
  const session = `/session/${sessionId}`
  onCleanUp(() => command('DELETE', session).catch(() => {}))
  await command('POST', `${session}/url`, { url })
  return {
    evaluate: (run, ...args) =>
      command('POST', `${session}/execute/sync`, { script: `return (${run})(...arguments)`, args }),
  }
}
