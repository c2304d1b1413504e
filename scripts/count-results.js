// Usage: count-results.js VITEST_JSON_REPORT VITEST_EXIT_CODE FAILED_CHECKS
import { readFileSync } from 'node:fs'

const [reportPath, exitCode, failedChecks] = process.argv.slice(2)
const { numPassedTests = 0, numFailedTests = 0 } = JSON.parse(readFileSync(reportPath, 'utf8') || '{}')

// A file that does not load, or an unhandled error, fails the run without failing any test.
const failedTests = Math.max(numFailedTests, exitCode === '0' ? 0 : 1)
const failed = failedTests + Number(failedChecks)

console.log(`${numPassedTests} passed, ${failed} failed`)
process.exitCode = failed > 0 ? 1 : 0
