/** Leaves out quotations, returns and the like. */
function isOrder(alias) {
  return `${alias}.vbtyp = 'C'`;
}

module.exports = { isOrder };
