package commands

// RewriteCommands lets a client add the flags that lead to its ledger.
func (c *Claimed) RewriteCommands(rewrite func(string) string) {
	if c.Proof != "" {
		c.Proof = rewrite(c.Proof)
	}
}
