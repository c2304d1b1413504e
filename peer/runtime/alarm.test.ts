import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { Alarm, createPlainTimer } from './alarm.js'

let alarm: Alarm
beforeEach(() => {
  vi.useFakeTimers()
  alarm = new Alarm([createPlainTimer()])
})
afterEach(() => vi.useRealTimers())

test.each([
  ['later', 10, 50],
  ['sooner', 50, 10],
  ['past the reach of setTimeout', 10, 2 ** 32],
])('an alarm set again for %s rings once, at the new time', async (_, firstMs, secondMs) => {
  const rings: number[] = []
  alarm.set(firstMs, () => rings.push(-1))
  alarm.set(secondMs, () => rings.push(performance.now()))
  await vi.runAllTimersAsync()
  expect(rings).toEqual([secondMs])
})

test('a time that has passed rings once the running code returns, without a timer', async () => {
  const ring = vi.fn()
  alarm.set(-1, ring)
  expect(ring).not.toHaveBeenCalled()
  await Promise.resolve()
  expect(ring).toHaveBeenCalledOnce()
})

test('an alarm that is always overdue still lets the event loop turn', async () => {
  vi.useRealTimers()
  let rings = 0
  const ring = () => {
    if (++rings < 10_000) alarm.set(0, ring)
  }
  ring()
  await new Promise((resolve) => setImmediate(resolve))
  alarm.close()
  expect(rings).toBeGreaterThan(1)
  expect(rings).toBeLessThan(1000)
})

test('Infinity cancels, and a closed alarm holds no timer', async () => {
  const ring = vi.fn()
  alarm.set(10, ring)
  alarm.set(Infinity, ring)
  await vi.advanceTimersByTimeAsync(20)
  alarm.set(30, ring)
  alarm.close()
  alarm.set(40, ring)
  expect(vi.getTimerCount()).toBe(0)
  expect(ring).not.toHaveBeenCalled()
})
