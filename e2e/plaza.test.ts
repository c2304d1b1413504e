import { afterEach, expect, test } from 'vitest'
import { FOUNTAIN, ROAD_RADIUS_M } from '../demo/plaza/game/layout.js'
import { closeTabs, openDemo, textOf } from './demo/tabs.js'
import { launchChromium, startServer, until, untilLinked } from './testing/index.js'

const FRONT_SEAT = { x: 0.43, y: 0.52, z: -0.1 }

afterEach(closeTabs)

/** Takes a tab's character from the autopilot, runs it to the cart, and does what the prompt offers there. */
async function getIn(tab, prompt) {
  await tab.bringToFront()
  await tab.locator('::-p-aria(Autopilot plays while nobody steers)').click()
  // On a slow machine the autopilot has had time to take a crate or a seat, or to go behind a wall.
  await tab.waitForFunction(() => !plaza.character.isAsking, { polling: 50 })
  await tab.evaluate(() => {
    plaza.character.throw()
    plaza.character.getOut()
    Object.assign(plaza.character.gait.position, { x: 2, y: 0, z: 4 })
    const stop = room.onStep(() => {
      const [from, to] = [plaza.character.entity.position, plaza.world.cart.entity.position]
      plaza.hands.direction = { x: to.x - from.x, z: to.z - from.z }
      if (Math.hypot(to.x - from.x, to.z - from.z) > 2.5) return
      plaza.hands.letGo()
      stop()
    })
  })
  await until(`the prompt "${prompt}"`, async () => (await textOf(tab, '.prompt')).includes(prompt))
  await tab.keyboard.press('KeyF')
  await until('a seat', () => tab.evaluate(() => plaza.character.entity.parent?.kind === 'cart'))
}

/** From now on, keeps the furthest that a tab draws the rider from the seat, both taken in the world. */
function watchRider(tab, riderId) {
  return tab.evaluate(
    (id, seat) => {
      window.watched = { steps: 0, worstM: 0, leftCart: false }
      room.onStep(() => {
        const rider = room.owned.get(id) ?? room.replicas.get(id)
        const cart = plaza.world.cart.entity
        const turn = 2 * Math.atan2(cart.orientation.y, cart.orientation.w)
        const [cos, sin] = [Math.cos(turn), Math.sin(turn)]
        const awayM = Math.hypot(
          cart.position.x + seat.x * cos + seat.z * sin - rider.position.x,
          cart.position.y + seat.y - rider.position.y,
          cart.position.z - seat.x * sin + seat.z * cos - rider.position.z,
        )
        watched.steps++
        watched.worstM = Math.max(watched.worstM, awayM)
        watched.leftCart ||= rider.parent !== cart
      })
    },
    riderId,
    FRONT_SEAT,
  )
}

/** Drives round the fountain. A held key would not do: from some places it wedges the cart against the rim. */
async function driveOff(driver, rider) {
  await driver.evaluate(
    (fountain, roadRadius) => {
      room.onStep(() => {
        const { position } = plaza.world.cart.entity
        const [x, z] = [position.x - fountain.x, position.z - fountain.z]
        const outward = (roadRadius - Math.hypot(x, z)) / 2
        plaza.hands.direction = { x: z + x * outward, z: z * outward - x }
      })
    },
    FOUNTAIN,
    ROAD_RADIUS_M,
  )
  await until('the cart to move', () => rider.evaluate(() => plaza.world.cart.speed > 4))
}

test('both keep their seats through the driver’s reload, and drive on', async () => {
  const [server, browser] = await Promise.all([startServer(), launchChromium()])
  const driver = await openDemo(browser, server, 'plaza/?room=ride')
  await getIn(driver, 'Drive the cart')
  const rider = await openDemo(browser, server, 'plaza/?room=ride')
  await getIn(rider, 'Ride along')
  await until('the rider to sit down', () =>
    rider.evaluate((seat) => Math.abs(plaza.character.entity.localPosition.y - seat.y) < 1e-6, FRONT_SEAT),
  )
  const riderId = await rider.evaluate(() => plaza.character.entity.id)
  await watchRider(rider, riderId)

  await driveOff(driver, rider)
  await driver.reload()
  await driver.waitForFunction(() => window.plaza?.character.isDriving, { polling: 50 })
  await untilLinked([driver, rider])
  await until('the rider to be seen', () => driver.evaluate((id) => room.replicas.has(id), riderId))
  await watchRider(driver, riderId)

  await until('the cart to stop', () => rider.evaluate(() => plaza.world.cart.speed === 0))
  await driveOff(driver, rider)
  for (const tab of [rider, driver]) {
    const { steps, worstM, leftCart } = await tab.evaluate(() => watched)
    expect(steps).toBeGreaterThan(10)
    expect(worstM).toBeLessThan(0.01)
    expect(leftCart).toBe(false)
  }
}, 60_000)
