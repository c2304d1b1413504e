import { expect, test } from 'vitest'
import { readLink } from './read-link.js'

test.each([
  't,ping\n0 ms,38.5 ms\n200 ms,\n400 ms,40 ms',
  't,rtt_ms\n0,38.5\n0.2,\n0.4,40\n',
  'Ping test\r\nRTT (ms);Time\r\n40;10,4\r\n38,5;10\r\n;10,2\r\n',
  'time_ms\trtt_s\n0\t0.0385\n200\tNaN\n400\t0.04',
])('reads probes, with an empty round trip as a loss: %j', (content) => {
  expect(readLink(content, 'link.csv')).toEqual([
    { timeMs: 0, rttMs: 38.5 },
    { timeMs: 200, rttMs: undefined },
    { timeMs: 400, rttMs: 40 },
  ])
})

test.each([
  ['t,x\n0,1', /line 1: .*t and rtt_ms/],
  ['t,rtt\n0,1\n1,1', /line 1: the round trip has no unit/],
  ['t,rtt_ms\n0,20\n1,-1', /line 3: .*got -1; leave the cell empty/],
  ['t,rtt_ms\n0,20\n1,timeout', /line 3: "rtt_ms" is "timeout"/],
  ['t,rtt_ms\n0,20\n1', /line 3: the row is cut short/],
  ['t,rtt_ms\n0,\n1,', /every probe was lost/],
])('refuses %j', (content, message) => {
  expect(() => readLink(content, 'link.csv')).toThrow(message)
})
