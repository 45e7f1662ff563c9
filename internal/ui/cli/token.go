package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupServer, tokenVerb) }

func tokenVerb(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Make, list and revoke the tokens of a team's server",
		Long: `Make, list and revoke the tokens with which people and agents sign in to
serve --listen. Run it with the server's --dir, or anywhere with an admin's token.`,
		Example: `  taskledger token create ann --dir /var/lib/taskledger
  taskledger token list --dir /var/lib/taskledger`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(createTokenVerb(a), listTokensVerb(a), revokeTokenVerb(a))
	return cmd
}

func createTokenVerb(a *app) *cobra.Command {
	var role string
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a token, and show it once",
		Long: `Make a token for one ledger, and show it once. Events record its name as their user.

An auditor reads. An agent also writes, and acts on its own claims, runs and inboxes.
An admin may also use --force, answer approvals, restore, and manage tokens.`,
		Example: `  taskledger token create ann --dir /var/lib/taskledger
  taskledger token create lead --role admin --dir /var/lib/taskledger`,
		Args: takes("NAME"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			issued, err := c.CreateToken(ctx, args[0], commands.Role(role))
			return show(a, issued, err, func(client.IssuedToken) {
				a.println("%s", issued.Token)
				a.remark("That is the %s's token %s, for %s. It is not shown again.",
					issued.Role, issued.Name, render.Line(ledgerPlace(c.Options())))
			})
		}),
	}
	cmd.Flags().StringVar(&role, "role", "", "`ROLE`: agent (the default), auditor or admin")
	return cmd
}

// ledgerPlace says which ledger the options lead to.
func ledgerPlace(options client.Options) string {
	if server := cmp.Or(options.URL, local.Remote(options.Remote()).Redacted()); server != "" {
		return "the ledger " + options.Ledger + " at " + server
	}
	return "the ledger " + options.Ledger + " in " + options.Dir
}

func listTokensVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tokens",
		Example: "  taskledger token list",
		Args:    takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			tokens, err := c.Tokens(ctx)
			return show(a, api.TokenList{Tokens: tokens}, err, func(api.TokenList) {
				if len(tokens) == 0 {
					a.println("No tokens. Make one with `taskledger token create NAME`.")
				}
				for _, token := range tokens {
					made := "made by " + render.Line(token.CreatedBy) + ", " + render.Time(token.CreatedAt)
					a.println("%-16s %-8s %s", token.Name, token.Role, a.paint(dim, made))
				}
			})
		}),
	}
}

func revokeTokenVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a token",
		Long: `End a token at once, and its open streams and sessions within 5 seconds. Its claims
stay until their leases end, and belong to the next token of that name.`,
		Example: "  taskledger token revoke ann",
		Args:    takes("NAME"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			tokens, err := c.RevokeToken(ctx, args[0])
			return show(a, api.TokenList{Tokens: tokens}, err, func(api.TokenList) {
				a.println("Revoked %s.", render.Line(args[0]))
			})
		}),
	}
}
