'use strict';

const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function lookup(start, names) {
  return names.reduce((value, name) => (isObject(value) && Object.hasOwn(value, name) ? value[name] : null), start);
}

const startsWith = (names, prefix) => prefix.every((name, index) => names[index] === name);

module.exports = { lookup, startsWith };
