// Prints the loopback port on which it answers each request with some work.
'use strict';
const http = require('http');

/** @param {number} rounds @returns {number} */
function scramble(rounds) {
  let value = 1;
  for (let i = 0; i < rounds; i++) value = (Math.imul(value, 31) + i) ^ (value >>> 7);
  return value;
}

/** @param {http.IncomingMessage} _request @param {http.ServerResponse} response */
function answerRequest(_request, response) {
  response.end(String(scramble(10_000_000)));
}

const server = http.createServer(answerRequest).listen(0, '127.0.0.1', () => {
  console.log(/** @type {import('node:net').AddressInfo} */ (server.address()).port);
});
