import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import type { Browser, Page } from 'puppeteer-core'
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { tutorialFiles } from '../scripts/documented-code.js'
import { downloadFrom, pressButton, slideToEnd, textOf } from './demo/tabs.js'
import { joinHeadless } from './testing/headless.js'
import {
  collectErrors,
  freePort,
  launchChromium,
  listening,
  openTab,
  ROOT,
  runProgram,
  startProgram,
  temporaryFolder,
  until,
  untilLinked,
} from './testing/index.js'

const readJson = (path: string) => JSON.parse(readFileSync(join(ROOT, path), 'utf8'))
const entries = Object.keys(readJson('package.json').exports)
  .filter((path) => path !== './package.json')
  .map((path) => path.replace('.', 'reckon-mesh'))

let project: string
let tarball: string
let browser: Browser

const tool = (name: string) => join(ROOT, 'node_modules/.bin', name)
const run = (name: string, ...args: string[]) => runProgram(name, args, { cwd: project })
const runModule = (source: string) => run(process.execPath, '--input-type=module', '--eval', source)

function write(path: string, text: string) {
  mkdirSync(dirname(join(project, path)), { recursive: true })
  writeFileSync(join(project, path), text)
}

/** Each in a window of its own, since a hidden tab draws no frames. */
async function openWindows(url: string) {
  const open = async () => {
    const page = await browser.newPage({ type: 'window' })
    await page.setViewport({ width: 400, height: 300 })
    const errors = collectErrors(page)
    await page.goto(url)
    return { page, errors }
  }
  const [a, b] = [await open(), await open()]
  return { pages: [a.page, b.page], errors: () => [...a.errors, ...b.errors] }
}

beforeAll(async () => {
  project = temporaryFolder()
  await runProgram('npm', ['pack', '--ignore-scripts', '--pack-destination', project])
  tarball = join(project, readdirSync(project)[0])
  write('package.json', '{ "private": true, "type": "module" }')
  await run('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', tarball)
  // An optional peer, which a project that imports reckon-mesh/react has.
  symlinkSync(join(ROOT, 'node_modules/react'), join(project, 'node_modules/react'))
  browser = await launchChromium({ webGl: true })
}, 180_000)

afterEach(async () => {
  const [, ...tabs] = await browser.pages()
  await Promise.all(tabs.map((tab) => tab.close()))
})

describe('the tarball, installed in an empty folder', () => {
  test('`npx reckon serve` runs the demo, and two tabs mesh', async () => {
    expect(await run('npx', '--no', '--', 'reckon', '--version')).toContain(readJson('package.json').version)
    // What npx starts. Started directly, because npx passes on no signal to end it.
    const command = join(project, 'node_modules/.bin/reckon')
    const server = await listening(startProgram(command, ['serve', '--port', '0'], { cwd: project }))
    const { pages, errors } = await openWindows(server.url)
    await untilLinked(pages, 'direct')
    expect(errors()).toEqual([])
  })

  test('the inspector loads where the language is C', async () => {
    const command = join(project, 'node_modules/.bin/reckon')
    const flags = ['serve', '--port', '0', '--static', 'node_modules/reckon-mesh/dist']
    const { url } = await listening(startProgram(command, flags, { cwd: project }))
    const page = await openTab(browser, `${url}health`)
    const loaded = await page.evaluate(`Object.defineProperty(navigator, 'language', { value: 'C' })
      import('/peer/inspector/index.js').then(({ inspect }) => typeof inspect)`)
    expect(loaded).toBe('function')
  })

  test('every export imports, prints nothing, defines no global and leaves nothing running', async () => {
    const output = await runModule(`
      const names = () => Object.getOwnPropertyNames(globalThis)
      const before = new Set(names())
      const empty = []
      for (const entry of ${JSON.stringify(entries)}) {
        if (Object.keys(await import(entry)).length === 0) empty.push(entry)
      }
      // zod keeps its settings there, so that two copies of it share them.
      const globals = names().filter((name) => !before.has(name) && !name.startsWith('__zod'))
      console.log(JSON.stringify({ empty, globals }))`)
    expect(JSON.parse(output)).toEqual({ empty: [], globals: [] })
  })

  test('the build for browsers, with its short names, saves what the one for Node does, and opens it', async () => {
    const play = `
      import { createSimulation } from 'reckon-mesh/sim'
      const sim = createSimulation({ seed: 1, link: 'typical' })
      const [, guest] = [sim.join(), sim.join()]
      await sim.advance(3000)
      const position = { x: 1, y: 2, z: 3 }
      guest.share('count', 0, (count) => count + 1)
      guest.spawn({ position, persistent: true, fields: { hp: 3 }, channels: { aim: 1 } })
      const acts = [guest.transact('add'), guest.claim('key'), guest.addObject('door', { position })]
      const saving = Promise.all(acts).then(() => guest.save())
      await sim.advance(5000)
      const later = createSimulation()
      const restored = later.join({ restore: await saving })
      await later.advance(1000)
      console.log(restored.owned.size, restored.objects.size, JSON.stringify(await saving))`
    const inBrowsers = await run(
      process.execPath,
      '--conditions=browser',
      '--input-type=module',
      '--eval',
      play,
    )
    expect(inBrowsers).toMatch(/^1 1 \{.*"hp":3/)
    expect(inBrowsers).toBe(await runModule(play))
  })

  test('every export has types, which need no package that is not installed with it', async () => {
    const imports = entries.map((entry, index) => `export * as entry${index} from '${entry}'`)
    const misuse = `import { joinRoom } from 'reckon-mesh'
      // @ts-expect-error
      joinRoom({ threshold: 'tight' })`
    write('types.ts', [...imports, misuse].join('\n'))
    const flags = '--noEmit --strict --module nodenext --types node'.split(' ')
    expect(await run(tool('tsc'), ...flags, 'types.ts')).toBe('')
  })

  test('publint and arethetypeswrong find nothing', async () => {
    expect(await run(tool('publint'), 'run', '--strict', tarball)).toContain('All good')
    expect(await run(tool('attw'), '--profile', 'esm-only', '--no-definitely-typed', tarball)).not.toMatch(
      /❌/,
    )
  })

  test('a binary of node-datachannel that does not load is not taken for a missing package', async () => {
    const binaries = join(project, 'node_modules/@node-datachannel')
    renameSync(binaries, `${binaries}-absent`)
    onTestFinished(() => renameSync(`${binaries}-absent`, binaries))
    const output = await runModule(`
      const { joinRoom } = await import('reckon-mesh/node')
      await joinRoom({ url: 'http://127.0.0.1:9' }).catch((error) => console.log(error.code, error.message))`)
    expect(output).toMatch(/^missing-dependency .*is installed, but its binary did not load/)
  })

  test('without node-datachannel only headless nodes are lost, and the error names it', async () => {
    const installed = join(project, 'node_modules/node-datachannel')
    renameSync(installed, `${installed}-absent`)
    onTestFinished(() => renameSync(`${installed}-absent`, installed))
    const output = await runModule(`
      for (const entry of ${JSON.stringify(entries)}) await import(entry)
      const server = await (await import('reckon-mesh/signaling')).startServer({ port: 0 })
      const { joinRoom } = await import('reckon-mesh/node')
      await joinRoom({ url: server.url }).catch((error) => console.log(error.code, error.message))
      await server.close()`)
    expect(output).toMatch(/^missing-dependency .*npm install node-datachannel/)
    expect(await run('npx', '--no', '--', 'reckon', '--help')).toContain('serve')
  })

  test('a Vite app with no configuration that imports joinRoom is under 130 kB gzipped, and works', async () => {
    write('app/index.html', '<link rel="icon" href="data:,"><script type="module" src="main.js"></script>')
    write(
      'app/main.js',
      `import { joinRoom } from 'reckon-mesh'
      joinRoom().then((room) => { window.room = room })`,
    )
    const env = { NODE_ENV: 'production' }
    await runProgram(tool('vite'), ['build', 'app'], { cwd: project, env })
    const assets = join(project, 'app/dist/assets')
    const sizes = readdirSync(assets).map((file) => gzipSync(readFileSync(join(assets, file))).length)
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(130_000)

    const command = join(project, 'node_modules/.bin/reckon')
    const flags = ['serve', '--port', '0', '--static', 'app/dist']
    const server = await listening(startProgram(command, flags, { cwd: project }))
    const { pages, errors } = await openWindows(server.url)
    await untilLinked(pages, 'direct')
    expect(errors()).toEqual([])
  })
})

describe('a page with one line for the inspector', () => {
  // Chromium's acknowledgements add anything from 25 to 100 bytes to a packet, as the two tabs' timing falls. For one
  // ball that is a third of the bytes, so there are enough balls for the motion to outweigh it.
  const game = `
    const room = await joinRoom({ url: '/', room: location.pathname, name: location.hash.slice(1) })
    const at = (t) => ({ x: 6 * Math.sin(1.3 * t) + Math.sin(4.1 * t), y: 0, z: 5 * Math.sin(2.3 * t) })
    for (let lead = 0; lead < 32; lead++) {
      const ball = room.spawn({ kind: 'ball', position: at(lead + room.localTime() / 1000) })
      room.onStep((_, timeMs) => ball.move({ position: at(lead + timeMs / 1000) }))
    }
    Object.assign(window, { room, closeInspector: inspect(room) })`
  const page =
    '<link rel="icon" href="data:,"><style>* { color: red !important; font-size: 40px; display: inline }</style>'

  /** With software WebGL, painting the panel delays the game's steps, and steps that come together share a packet. */
  async function openTwo(url: string) {
    const plain = await launchChromium()
    onTestFinished(() => plain.close())
    const pages = [await openTab(plain, `${url}#Ada`), await openTab(plain, `${url}#Bo`)]
    const errors = pages.map(collectErrors)
    await pages[1].setViewport({ width: 800, height: 900 })
    await untilLinked(pages, 'direct')
    return { pages, errors: () => errors.flat() }
  }

  /** What the panel calls a node's bandwidth, over some seconds of its own clock. */
  const rateOf = (tab: Page, seconds: number) =>
    tab.evaluate(async (seconds) => {
      const rows = []
      await new Promise((resolve) => {
        const stop = window.room.on('telemetry', (row) => {
          if (row.nodeId === window.room.id && rows.push(row) > seconds + 1) resolve(stop())
        })
      })
      const total = (figure) => rows.slice(2).reduce((sum, row) => sum + figure(row), 0)
      return (
        (1000 * total((row) => row.sentWireBytes - row.sentTelemetryBytes)) / total((row) => row.durationMs)
      )
    }, seconds)

  test('in a bare Vite app tunes both tabs, records both, and keeps to what it quotes for a budget', async () => {
    write('game/index.html', `${page}<script type="module" src="main.js"></script>`)
    write(
      'game/main.js',
      `import { joinRoom } from 'reckon-mesh'\nimport { inspect } from 'reckon-mesh/inspector'\n${game}`,
    )
    await runProgram(tool('vite'), ['build', 'game'], { cwd: project, env: { NODE_ENV: 'production' } })
    const flags = ['serve', '--port', '0', '--static', 'game/dist']
    const server = await listening(
      startProgram(join(project, 'node_modules/.bin/reckon'), flags, { cwd: project }),
    )
    const { pages, errors } = await openTwo(server.url)
    const front = pages[1]

    await pressButton(front, 'Record')
    await slideToEnd(front, 'Error threshold', 'End')
    const loose = await Promise.all(pages.map((tab) => rateOf(tab, 3)))
    await slideToEnd(front, 'Error threshold', 'Home')
    const tight = await Promise.all(pages.map((tab) => rateOf(tab, 12)))
    for (const [index, rate] of tight.entries()) expect(rate).toBeGreaterThan(2 * loose[index])
    const { rows } = JSON.parse(await downloadFrom(front, 'Download JSON'))
    expect(new Set(rows.map(({ name }) => name))).toEqual(new Set(['Ada', 'Bo']))

    await pressButton(front, 'Find a threshold')
    await (
      await front.waitForSelector('>>> [aria-label="Budget in kB/s"]', { visible: true, timeout: 90_000 })
    ).type('5\n')
    await pressButton(front, 'Apply', 90_000)
    const quoted = 1000 * Number((await textOf(front, '.answer')).match(/([\d.]+) kB\/s/)[1])
    expect(quoted).toBeLessThanOrEqual(5000)
    expect(Math.abs((await rateOf(front, 10)) / quoted - 1)).toBeLessThan(0.2)
    expect(errors()).toEqual([])
  }, 240_000)

  test('says which folder to copy if the one file was copied alone', async () => {
    const library = readFileSync(join(project, 'node_modules/reckon-mesh/dist/reckon-mesh.js'), 'utf8')
    write('alone/library.js', library)
    const flags = ['serve', '--port', '0', '--static', 'alone']
    const { url } = await listening(
      startProgram(join(project, 'node_modules/.bin/reckon'), flags, { cwd: project }),
    )
    const tab = await openTab(browser, `${url}health`)
    const errors = collectErrors(tab)
    await tab.evaluate(`import('/library.js').then(({ inspect }) => void inspect())`)
    await until('the error', () => errors.some((error) => error.includes('dist/peer/inspector')))
  })

  test('with no bundler has styles of its own, and leaves nothing when it closes', async () => {
    const { unpkg } = readJson('package.json')
    const script = `import { bindObject, inspect, joinRoom } from './${unpkg}'\nwindow.bindObject = bindObject\n${game}`
    write(
      'node_modules/reckon-mesh/plain.html',
      `${page}<body><script type="module">${script}</script></body>`,
    )
    const flags = ['serve', '--port', '0', '--static', 'node_modules/reckon-mesh']
    const server = await listening(
      startProgram(join(project, 'node_modules/.bin/reckon'), flags, { cwd: project }),
    )
    const { pages, errors } = await openTwo(`${server.url}plain.html`)
    await until('both nodes in the table', async () =>
      /Bo.*B\/s.*Ada.*B\/s/s.test(await textOf(pages[1], '.nodes')),
    )
    const style = await pages[1].$eval('>>> h2', (heading) =>
      ['color', 'fontSize'].map((name) => getComputedStyle(heading)[name]),
    )
    expect(style).toEqual(['rgb(233, 238, 246)', '14px'])

    const corner = () => pages[1].$eval('>>> .panel[open]', (panel) => [panel.offsetLeft, panel.offsetTop])
    const [x, y] = await corner()
    await pages[1].mouse.move(x + 200, y + 15)
    await pages[1].mouse.down()
    await pages[1].mouse.move(x - 100, y + 115, { steps: 3 })
    await pages[1].mouse.up()
    expect(await corner()).toEqual([x - 300, y + 100])

    await pages[1].evaluate(() => window.closeInspector())
    const left = () =>
      pages[1].evaluate(() => [
        document.body.children.length,
        document.styleSheets.length,
        window.room.settings.telemetry,
      ])
    await expect.poll(left).toEqual([1, 1, false])
    expect(errors()).toEqual([])
  })
})

describe('the tutorial, on the installed tarball', () => {
  let cwd: string
  const scoresOf = (pages: Page[]) =>
    Promise.all(pages.map((page) => page.$eval('output', (output) => output.textContent)))
  const coinsOf = (page: Page) =>
    page.$$eval('[fill=gold]', (coins) => coins.filter((coin) => coin.style.display !== 'none').length)

  /** The arguments of the page's own command line that starts with these words. */
  function argumentsOf(command: string) {
    const lines = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8').split('\n')
    return lines
      .find((line) => line.startsWith(`npx ${command}`))
      .split(' ')
      .slice(2)
  }

  async function runTo(page: Page, x: number, y: number) {
    const box = await (await page.$('svg')).boundingBox()
    await page.mouse.click(box.x + (x * box.width) / 600, box.y + (y * box.height) / 400)
  }

  /** Notes the number of coins and the score whenever a frame has others than the last. */
  function watchFrames(page: Page) {
    return page.evaluateHandle(() => {
      const drawn: string[] = []
      requestAnimationFrame(function look() {
        const coins = document.querySelectorAll('[fill=gold]:not([style*=none])').length
        const text = `${coins} ${document.querySelector('output').textContent}`
        if (text !== drawn.at(-1)) drawn.push(text)
        requestAnimationFrame(look)
      })
      return drawn
    })
  }

  beforeAll(() => {
    cwd = join(project, 'coins')
    for (const [name, code] of Object.entries(tutorialFiles())) write(`coins/${name}`, code)
  })

  test("two windows meet through Vite's development server", async () => {
    const flags = ['--host', '127.0.0.1', '--port', `${await freePort()}`]
    const env = { NODE_ENV: 'development', NO_COLOR: '1' }
    const server = await listening(startProgram(tool('vite'), flags, { cwd, env }))
    onTestFinished(() => server.stop())
    const { pages, errors } = await openWindows(server.url)
    await Promise.all(pages.map((page) => page.waitForSelector('[fill=tomato]')))
    expect(errors()).toEqual([])
  })

  test('the built game gives each coin once, survives a reload, has a winner and refuses a third player', async () => {
    await runProgram(tool('vite'), argumentsOf('vite build'), { cwd, env: { NODE_ENV: 'production' } })
    const flags = [...argumentsOf('reckon serve'), '--port', '0']
    const server = await listening(startProgram(join(project, 'node_modules/.bin/reckon'), flags, { cwd }))
    const { pages, errors } = await openWindows(server.url)
    await Promise.all(pages.map((page) => page.waitForSelector('[fill=tomato]')))

    const frames = await Promise.all(pages.map(watchFrames))
    await Promise.all(pages.map((page) => runTo(page, 60, 80)))
    await expect
      .poll(async () => (await scoresOf(pages)).sort())
      .toEqual(['You 0, rival 1.', 'You 1, rival 0.'])
    // The point shows in the frame in which the coin goes, and may pass to the rival, but never back.
    for (const drawn of await Promise.all(frames.map((handle) => handle.jsonValue()))) {
      expect(new Set(drawn).size).toBe(drawn.length)
      for (const text of drawn)
        expect(text).toMatch(/^(5 You 0, rival 0|4 You 1, rival 0|4 You 0, rival 1)\.$/)
    }
    const [leader, other] = (await scoresOf(pages))[0] === 'You 1, rival 0.' ? pages : pages.toReversed()

    await leader.reload()
    await expect.poll(() => scoresOf([leader])).toEqual(['You 1, rival 0.'])
    await expect.poll(() => coinsOf(leader)).toBe(4)

    // From the first coin, a straight run passes the other four.
    const ownY = () => other.$eval('[fill=deepskyblue]', (circle) => Number(circle.getAttribute('cy')))
    await expect.poll(ownY).toBeLessThan(83)
    await runTo(other, 540, 80)
    await expect
      .poll(() => scoresOf([leader, other]))
      .toEqual(['You 1, rival 4. You lose.', 'You 4, rival 1. You win!'])
    const rivalX = () => leader.$eval('[fill=tomato]', (circle) => Number(circle.getAttribute('cx')))
    await expect.poll(async () => Math.abs((await rivalX()) - 540)).toBeLessThan(3)
    expect(await Promise.all(pages.map(coinsOf))).toEqual([0, 0])
    expect(errors()).toEqual([])

    const third = await openTab(browser, server.url)
    await expect
      .poll(() => scoresOf([third]))
      .toEqual([expect.stringMatching(/^Could not join: the room is full/)])
    await third.close()

    // The winner's coins go with its tab, and do not count against the two who are left.
    await other.close()
    const reopened = await openTab(browser, server.url)
    await expect
      .poll(() => scoresOf([leader, reopened]))
      .toEqual(['You 1, rival 0. You win!', 'You 0, rival 1. You lose.'])
  })
})

describe('the examples, on the installed tarball', () => {
  let url: string
  let server: Awaited<ReturnType<typeof listening>>
  const statusOf = (pages: Page[]) =>
    Promise.all(pages.map((page) => page.$eval('[role=status]', (status) => status.textContent)))

  beforeAll(async () => {
    const cwd = join(project, 'examples')
    cpSync(join(ROOT, 'examples'), cwd, {
      recursive: true,
      filter: (path) => !/examples.node_modules/.test(path),
    })
    // Their other dependencies are ours too, and need no second download.
    for (const name of Object.keys(readJson('examples/package.json').dependencies)) {
      if (name === 'reckon-mesh') continue
      mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true })
      symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name))
    }
    for (const name of ['hooks', 'overlay']) {
      write(
        `examples/${name}/index.html`,
        '<link rel="icon" href="data:,"><script type="module" src="main.js"></script>',
      )
      cpSync(join(ROOT, `e2e/package/${name}.js`), join(cwd, name, 'main.js'))
    }
    // Vite's development server, because StrictMode mounts twice only in development.
    const flags = ['--host', '127.0.0.1', '--port', `${await freePort()}`]
    const env = { NODE_ENV: 'development', NO_COLOR: '1' }
    server = await listening(startProgram(tool('vite'), flags, { cwd, env }))
    url = server.url
  })

  // These come first, because only the first node in a room can give it a password.
  test.each(['cursors', 'ship', 'three', 'rapier', 'react'])('%s: says why its join failed', async (name) => {
    const founder = await joinHeadless({ url, room: name, password: 'secret' })
    onTestFinished(() => founder.leave())
    const page = await openTab(browser, `${url}${name}/`)
    await expect.poll(() => statusOf([page])).toEqual([expect.stringMatching(/^Could not join: .*password/)])
  })

  test.each(['three', 'react'])(
    '%s: two windows are two nodes, each with one moving object',
    async (name) => {
      const { pages, errors } = await openWindows(`${url}${name}/`)
      await expect
        .poll(() => statusOf(pages))
        .toEqual(Array(2).fill(expect.stringMatching(/other windows: 1$/)))

      const watcher = await joinHeadless({ url, room: name })
      const speeds = () => {
        watcher.update()
        return [...watcher.replicas.values()].map(({ velocity }) => Math.hypot(velocity.x, velocity.z) > 1)
      }
      await expect.poll(speeds).toEqual([true, true])
      expect(watcher.peers.size).toBe(2)
      expect(errors()).toEqual([])
      watcher.leave()
    },
  )

  test('the React hooks follow peers, fields and shared state, and render nothing for motion', async () => {
    const page = await openTab(browser, `${url}hooks/`)
    const errors = collectErrors(page)
    const shown = () => page.evaluate(() => window.shown)
    await expect.poll(shown).toEqual({ peers: [], hp: 100, theirHp: null, goals: 0 })
    const other = await joinHeadless({ url, room: 'hooks', name: 'Ada' })
    onTestFinished(() => other.leave())
    const ball = other.spawn({ position: { x: 0, y: 0, z: 0 }, fields: { hp: 3 } })
    await expect.poll(shown).toMatchObject({ peers: ['Ada direct'], theirHp: 3 })
    ball.setFields({ hp: 2 })
    await other.transact('goal')
    await page.evaluate(() => window.me.setFields({ hp: 99 }))
    await expect.poll(shown).toEqual({ peers: ['Ada direct'], hp: 99, theirHp: 2, goals: 1 })
    expect([other.peers.size, other.replicas.size]).toEqual([1, 1])

    const renders = await page.evaluate(() => window.renders)
    ball.teleport({ position: { x: 50, y: 0, z: 0 } })
    await until('the ball to move', () =>
      page.evaluate(() => [...window.me.room.replicas.values()][0].shadowAt().position.x > 49),
    )
    expect(await page.evaluate(() => window.renders)).toBe(renders)
    other.leave()
    await expect.poll(shown).toMatchObject({ peers: [], theirHp: null })
    expect(errors).toEqual([])
  })

  test('the inspector rings an entity in a three.js scene with its threshold, and unhooks when closed', async () => {
    const page = await openTab(browser, `${url}overlay/`)
    const isInked = (x: number) =>
      page.$eval(
        '>>> canvas.overlay',
        (canvas, x) => canvas.getContext('2d').getImageData(x, 100, 1, 1).data[3] > 0,
        x,
      )
    // At 10 pixels a metre, the entity is at x = 130 and its threshold is 20 pixels.
    await until('the ring', () => isInked(150))
    expect(await Promise.all([110, 140, 160].map(isInked))).toEqual([true, false, false])
    expect(await page.evaluate(() => window.closeAndIsHooked())).toBe(false)
  })

  /** Where a canvas example last drew each cursor or ship, in CSS pixels, with its labels. */
  async function watchCanvas(page: Page) {
    const frame = await page.evaluateHandle(() => {
      const drawn = { shapes: [] as { x: number; y: number; angle: number }[], labels: [] as string[] }
      const canvas = document.querySelector('canvas') as HTMLCanvasElement
      const context = canvas.getContext('2d') as CanvasRenderingContext2D
      const { scale, fill, fillText } = CanvasRenderingContext2D.prototype
      // Each frame begins by scaling to the device's pixels.
      context.scale = (...args) => {
        Object.assign(drawn, { shapes: [], labels: [] })
        scale.apply(context, args)
      }
      context.fill = (...args) => {
        const { a, b, e, f } = context.getTransform()
        if (args[0] instanceof Path2D) drawn.shapes.push({ x: e, y: f, angle: Math.atan2(b, a) })
        fill.apply(context, args)
      }
      context.fillText = (...args) => {
        drawn.labels.push(args[0])
        fillText.apply(context, args)
      }
      return drawn
    })
    return () => frame.jsonValue()
  }

  test('cursors: the other window draws a named cursor where the mouse or the finger rests', async () => {
    const { pages, errors } = await openWindows(`${url}cursors/?name=<b>Ada</b>`)
    await expect.poll(() => statusOf(pages)).toEqual(Array(2).fill(expect.stringMatching(/^You are <b>Ada/)))
    const drawn = await watchCanvas(pages[1])
    const restingAt = (x: number, y: number) => ({
      shapes: [{ x: expect.closeTo(x, 0), y: expect.closeTo(y, 0), angle: 0 }],
      labels: ['<b>Ada</b>'],
    })

    await pages[0].mouse.move(30, 30)
    await pages[0].mouse.move(310, 220, { steps: 12 })
    await expect.poll(drawn).toEqual(restingAt(310, 220))

    await pages[0].touchscreen.touchStart(60, 250)
    for (const y of [220, 190, 160, 130]) await pages[0].touchscreen.touchMove(90, y)
    await pages[0].touchscreen.touchEnd()
    await expect.poll(drawn).toEqual(restingAt(90, 130))
    expect(errors()).toEqual([])
  })

  test('ship: the other window draws its angle, and a finger flies it over the edge by teleport', async () => {
    const { pages, errors } = await openWindows(`${url}ship/`)
    await expect
      .poll(() => statusOf(pages))
      .toEqual(Array(2).fill(expect.stringMatching(/other windows: 1$/)))
    const [pilot, viewer] = await Promise.all(pages.map(watchCanvas))
    // A window draws its own ship last.
    const own = async () => (await pilot()).shapes[1]
    const replica = async () => (await viewer()).shapes[0]
    // Ships start by pointing up the screen.
    await expect.poll(async () => (await replica()).angle).toBeCloseTo(-Math.PI / 2, 2)

    await pages[0].keyboard.down('ArrowRight')
    await expect.poll(async () => Math.sin((await own()).angle)).toBeGreaterThan(-0.5)
    await pages[0].keyboard.up('ArrowRight')
    const angleError = async () => Math.abs((await own()).angle - (await replica()).angle)
    await expect.poll(angleError).toBeLessThan(0.01)

    const watcher = await joinHeadless({ url, room: 'ship', unitsPerMetre: 50 })
    await expect.poll(() => watcher.replicas.size).toBe(2)
    const teleports = () => {
      watcher.update()
      return [...watcher.replicas.values()].reduce((sum, ship) => sum + ship.teleports, 0)
    }
    const before = teleports()
    // This is beside the field, so the ship has to cross the edge on its way there.
    await pages[0].touchscreen.touchStart(395, 150)
    await expect.poll(teleports).toBeGreaterThan(before)
    await pages[0].touchscreen.touchEnd()
    const distance = async () => {
      const [a, b] = await Promise.all([own(), replica()])
      return Math.hypot(a.x - b.x, a.y - b.y)
    }
    await expect.poll(distance).toBeLessThan(3)
    expect(errors()).toEqual([])
    watcher.leave()
  })

  test('rapier: both windows hold all the crates, and one of them gets the gem, which then returns', async () => {
    const { pages, errors } = await openWindows(`${url}rapier/`)
    await expect.poll(() => statusOf(pages)).toEqual(Array(2).fill('6 crates, and the gem is free.'))
    const kickAndRead = async () => {
      await Promise.all(pages.map((page) => page.$eval('button', (button) => button.click())))
      return (await statusOf(pages)).sort()
    }
    await expect
      .poll(kickAndRead, { interval: 1000 })
      .toEqual(['Another window got the gem.', 'You got the gem.'])
    const scores = await Promise.all(pages.map((page) => page.$eval('output', ({ value }) => value)))
    expect(scores.sort()).toEqual(['Your gems: 0', 'Your gems: 1'])
    await expect.poll(() => statusOf(pages)).toEqual(Array(2).fill('6 crates, and the gem is free.'))
    expect(errors()).toEqual([])
  })

  // This comes after all that need the server.
  test('a page says when the server is lost', async () => {
    const pages = []
    for (const name of ['ship', 'react']) {
      pages.push(await openTab(browser, `${url}${name}/`))
      await expect.poll(() => statusOf(pages.slice(-1))).toEqual([expect.stringMatching(/^Your/)])
    }
    await server.stop()
    for (const page of pages)
      await expect
        .poll(() => page.$eval('[role=alert]', (alert) => alert.textContent))
        .toMatch(/^Lost the server/)
  })

  test("sim-test: a user's own test passes", async () => {
    const output = await runProgram('npm', ['test'], { cwd: join(project, 'examples') })
    expect(output).toMatch(/pass 1\b/)
  })
})
